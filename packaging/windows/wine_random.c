/* Stands in for Windows 10's bcryptprimitives.dll, which libraries written in Rust load and Wine 8 lacks.
   The check builds it into its own Wine; it is not shipped. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}
