/* Stands in for Windows 10's bcryptprimitives.dll, which libraries written in Rust load and Wine 8 lacks.
   It goes into the Wine of the build and the check, and is not shipped. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}
