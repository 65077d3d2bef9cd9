; The Windows setup program. build_windows.py defines VERSION, APPLICATION, REMOVALS and SETUP.

Target amd64-unicode
ManifestDPIAware true
SetCompressor zlib
AllowSkipFiles off
Name "bvdesk"
BrandingText "bvdesk ${VERSION}"
OutFile "${SETUP}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "bvdesk"
VIAddVersionKey "FileDescription" "bvdesk setup"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" ""

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\bvdesk"
!define FILE_TYPE "bvdesk.SavedWork"

!define MULTIUSER_EXECUTIONLEVEL Highest
!define MULTIUSER_MUI
!define MULTIUSER_NOUNINSTALL
!define MULTIUSER_INSTALLMODE_DEFAULT_REGISTRY_KEY "${UNINSTALL_KEY}"
!define MULTIUSER_INSTALLMODE_DEFAULT_REGISTRY_VALUENAME "InstallLocation"
!define MULTIUSER_INSTALLMODE_FUNCTION ProposeFolder
!include MultiUser.nsh
!include MUI2.nsh
!include FileFunc.nsh

Var GivenFolder ; by /D=
Var CommandAdvice

!define MUI_ICON "${APPLICATION}/runtime/bvdesk.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_PAGE_HEADER_TEXT "Third-party software"
!define MUI_PAGE_HEADER_SUBTEXT "bvdesk uses Qt and other libraries, under their own licences."
!define MUI_LICENSEPAGE_TEXT_BOTTOM "This notice and the licences are installed in the folder licences."
!define MUI_LICENSEPAGE_BUTTON "$(^NextBtn)"
!insertmacro MUI_PAGE_LICENSE "${APPLICATION}/licences/README.txt"
!insertmacro MULTIUSER_PAGE_INSTALLMODE
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TEXT "bvdesk is now in the Start menu. $CommandAdvice"
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail MESSAGE
  MessageBox MB_ICONSTOP "${MESSAGE}" /SD IDOK
  SetErrorLevel 2
  Quit
!macroend

; Windows lets nobody write to a library that is in use.
!macro RefuseWhileRunning FOLDER
  ${If} ${FileExists} "${FOLDER}\runtime\python3.dll"
    ClearErrors
    FileOpen $0 "${FOLDER}\runtime\python3.dll" a
    ${If} ${Errors}
      !insertmacro Fail "bvdesk is running, or you may not change ${FOLDER}. Close it and try again."
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

!macro EditSearchPath ACTION
  ExecWait '"$INSTDIR\runtime\pythonw.exe" -I "$INSTDIR\runtime\search_path.py" \
    ${ACTION} $MultiUser.InstallMode "$INSTDIR\bin"'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

; MultiUser can read these options itself, but its refusal is a dialog even when the setup is silent.
Function .onInit
  StrCpy $GivenFolder $INSTDIR
  !insertmacro MULTIUSER_INIT
  ${GetParameters} $1
  ClearErrors
  ${GetOptions} $1 "/CurrentUser" $0
  ${IfNot} ${Errors}
    Call MultiUser.InstallMode.CurrentUser
  ${EndIf}
  ClearErrors
  ${GetOptions} $1 "/AllUsers" $0
  ${IfNot} ${Errors}
    Call MultiUser.InstallMode.AllUsers ; which does nothing without the rights
    ${If} $MultiUser.InstallMode != AllUsers
      !insertmacro Fail "Installing bvdesk for all users needs administrator rights."
    ${EndIf}
  ${EndIf}
FunctionEnd

; Outside Program Files, any user may be able to put programs into the folder, for everyone else to run.
Function AddToSearchPathIfSafe
  GetFullPathName $1 $INSTDIR
  StrLen $0 "$PROGRAMFILES64\"
  StrCpy $1 "$1\" $0
  ${If} $MultiUser.InstallMode == AllUsers
  ${AndIf} $1 != "$PROGRAMFILES64\"
    StrCpy $CommandAdvice "It is outside Program Files, so its command was not put on everyone's PATH."
  ${Else}
    !insertmacro EditSearchPath add
    StrCpy $CommandAdvice "In a new terminal, its command is bvdesk."
  ${EndIf}
FunctionEnd

Function ProposeFolder
  ReadRegStr $0 SHCTX "${UNINSTALL_KEY}" "InstallLocation"
  ${If} $GivenFolder != ""
    StrCpy $INSTDIR $GivenFolder
  ${ElseIf} $0 != ""
    StrCpy $INSTDIR $0
  ${ElseIf} $MultiUser.InstallMode == AllUsers
    StrCpy $INSTDIR "$PROGRAMFILES64\bvdesk"
  ${Else}
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\bvdesk"
  ${EndIf}
FunctionEnd

; Only the installed version's own uninstaller knows which files are its.
Function RemoveInstalledVersion
  ReadRegStr $1 SHCTX "${UNINSTALL_KEY}" "InstallLocation"
  ${If} $1 != ""
  ${AndIf} ${FileExists} "$1\uninstall.exe"
    !insertmacro RefuseWhileRunning $1
    DetailPrint "Removing the installed version"
    ExecWait '"$1\uninstall.exe" /S _?=$1' $0
    ${If} $0 != 0
      !insertmacro Fail "The version in $1 could not be removed."
    ${EndIf}
    Delete "$1\uninstall.exe"
    RMDir $1
  ${EndIf}
FunctionEnd

Section
  Call RemoveInstalledVersion
  ClearErrors
  CreateDirectory $INSTDIR
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ${If} ${Errors}
    !insertmacro Fail "Cannot write to $INSTDIR. Choose another folder."
  ${EndIf}
  SetOutPath $INSTDIR
  File /r "${APPLICATION}/*"

  CreateShortcut /NoWorkingDir "$SMPROGRAMS\bvdesk.lnk" "$INSTDIR\bvdesk.exe"
  Call AddToSearchPathIfSafe

  WriteRegStr SHCTX "Software\Classes\.bvdesk" "" "${FILE_TYPE}"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}" "" "bvdesk saved work"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\bvdesk.exe,0"
  WriteRegStr SHCTX "Software\Classes\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\bvdesk.exe" open "%1"'
  ${RefreshShellIcons}

  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayName" "bvdesk"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\bvdesk.exe,0"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "InstallLocation" $INSTDIR
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr SHCTX "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "NoRepair" 1
  SectionGetSize 0 $0
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" "EstimatedSize" $0
SectionEnd

Function un.onInit
  ReadRegStr $0 HKLM "${UNINSTALL_KEY}" "InstallLocation"
  ${If} $0 == $INSTDIR
    StrCpy $MultiUser.InstallMode AllUsers
    SetShellVarContext all
  ${Else}
    StrCpy $MultiUser.InstallMode CurrentUser
  ${EndIf}
  !insertmacro RefuseWhileRunning $INSTDIR
FunctionEnd

Section Uninstall
  !insertmacro EditSearchPath remove
  !include "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR

  Delete "$SMPROGRAMS\bvdesk.lnk"
  DeleteRegKey SHCTX "Software\Classes\.bvdesk"
  DeleteRegKey SHCTX "Software\Classes\${FILE_TYPE}"
  DeleteRegKey SHCTX "${UNINSTALL_KEY}"
  ${RefreshShellIcons}
SectionEnd
