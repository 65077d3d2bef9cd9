"""For the setup program: `search_path.py add|remove AllUsers|CurrentUser FOLDER` edits Windows' PATH.

NSIS cannot do it safely, because it cuts text at 1,024 characters.
"""

import sys
import winreg

KEYS = {
    "AllUsers": (winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"),
    "CurrentUser": (winreg.HKEY_CURRENT_USER, "Environment"),
}


def edit(action: str, scope: str, folder: str) -> None:
    with winreg.CreateKey(*KEYS[scope]) as key:
        try:
            before = winreg.QueryValueEx(key, "Path")[0]
        except FileNotFoundError:
            before = ""
        entries = before.split(";") if before else []
        entries = [entry for entry in entries if entry.casefold() != folder.casefold()]
        if action == "add":
            entries.append(folder)
        winreg.SetValueEx(key, "Path", 0, winreg.REG_EXPAND_SZ, ";".join(entries))


if __name__ == "__main__":
    edit(*sys.argv[1:])
