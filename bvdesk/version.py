"""The release number, which the package, the installers and every saved file take from here."""

VERSION = "1.1.0"
