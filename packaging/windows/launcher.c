/* bvdesk.exe: runs "PYTHON -I -m bvdesk ARGUMENTS" and ends with its status.
   PYTHON is a path from this program's folder. -I keeps out the machine's other Pythons. */

#include <windows.h>
#include <shlwapi.h>
#include <stdio.h>

#define LONGEST 32768 /* Windows' limit on a path or a command line */

static wchar_t folder[LONGEST], command[LONGEST];

/* Python gets Ctrl+C too, and decides what happens. */
static BOOL WINAPI ignore_interrupt(DWORD event) { return event == CTRL_C_EVENT; }

static int fail(void) {
    const wchar_t *message = L"bvdesk cannot start its Python. Unpack the whole archive, or install it again.";
    if (GetConsoleWindow())
        fwprintf(stderr, L"%ls\n", message);
    else
        MessageBoxW(NULL, message, L"bvdesk", MB_ICONERROR);
    return 1;
}

int wmain(void) {
    STARTUPINFOW startup;
    PROCESS_INFORMATION python;
    DWORD status = 1;

    GetModuleFileNameW(NULL, folder, LONGEST);
    PathRemoveFileSpecW(folder);
    _snwprintf(command, LONGEST - 1, L"\"%ls\\%ls\" -I -m bvdesk %ls", folder, PYTHON,
               PathGetArgsW(GetCommandLineW()));

    GetStartupInfoW(&startup); /* hands on redirections, and the shortcut that the taskbar pins */
    SetConsoleCtrlHandler(ignore_interrupt, TRUE);
    if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &python))
        return fail();

    /* The busy pointer stays until a program without a console first asks for a message. */
    MSG message;
    PostThreadMessageW(GetCurrentThreadId(), WM_NULL, 0, 0);
    PeekMessageW(&message, NULL, 0, 0, PM_REMOVE);

    WaitForSingleObject(python.hProcess, INFINITE);
    GetExitCodeProcess(python.hProcess, &status);
    return (int)status;
}
