; The Windows installer. packaging/bundle.py compiles it, and defines VERSION, BUNDLE, ICON and
; OUTPUT. It installs for the current user, so it needs no administrator. /S installs silently.

; Debian's NSIS can make a 64-bit installer, which is the only kind that a 64-bit Wine runs.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode
!else
    Target x86-unicode
!endif

!define PROGRAM "$INSTDIR\pcadesk-gui.exe"
!define CLASSES "Software\Classes"
!define FILE_TYPE "PCADesk.File"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\PCADesk"

Name "PCA Desk"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\PCA Desk"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!include MUI2.nsh
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Images keep their own program, and gain "Open with".
!macro EachImageType ACTION
    !insertmacro ${ACTION} .avif
    !insertmacro ${ACTION} .bmp
    !insertmacro ${ACTION} .gif
    !insertmacro ${ACTION} .jpeg
    !insertmacro ${ACTION} .jpg
    !insertmacro ${ACTION} .pgm
    !insertmacro ${ACTION} .png
    !insertmacro ${ACTION} .ppm
    !insertmacro ${ACTION} .tif
    !insertmacro ${ACTION} .tiff
    !insertmacro ${ACTION} .webp
!macroend

!macro Offer SUFFIX
    WriteRegStr HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${FILE_TYPE}" ""
!macroend

!macro Withdraw SUFFIX
    DeleteRegValue HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids" "${FILE_TYPE}"
    DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}\OpenWithProgids"
    DeleteRegKey /ifempty HKCU "${CLASSES}\${SUFFIX}"
!macroend

; A running PCA Desk keeps its program, and would lose the libraries that it has yet to load.
!macro RemoveFiles
    retry:
    ClearErrors
    Delete "${PROGRAM}"
    Delete "$INSTDIR\pcadesk.exe"
    IfErrors 0 closed
    MessageBox MB_RETRYCANCEL "Close PCA Desk first." /SD IDCANCEL IDRETRY retry
    Abort
    closed:
    RMDir /r "$INSTDIR\_internal"
!macroend

!macro AnnounceFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
    !insertmacro RemoveFiles
    SetOutPath "$INSTDIR"
    File /r "${BUNDLE}\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    SetOutPath "$PROFILE" ; The shortcut starts in this folder.
    CreateShortcut "$SMPROGRAMS\PCA Desk.lnk" "${PROGRAM}"

    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "PCA Desk file"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "${PROGRAM},0"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open" FriendlyAppName "PCA Desk"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
    WriteRegStr HKCU "${CLASSES}\.pcadesk" "" "${FILE_TYPE}"
    WriteRegStr HKCU "${CLASSES}\.pcaz" "" "${FILE_TYPE}"
    !insertmacro EachImageType Offer
    !insertmacro AnnounceFileTypes

    WriteRegStr HKCU "${UNINSTALL}" DisplayName "PCA Desk"
    WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "${PROGRAM}"
    WriteRegStr HKCU "${UNINSTALL}" Publisher "The PCA Desk developers"
    WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1
SectionEnd

; The user's settings stay, because their folder may hold the recovery copy of unsaved work.
Section Uninstall
    !insertmacro RemoveFiles
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\PCA Desk.lnk"
    DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
    DeleteRegKey HKCU "${CLASSES}\.pcadesk"
    DeleteRegKey HKCU "${CLASSES}\.pcaz"
    !insertmacro EachImageType Withdraw
    !insertmacro AnnounceFileTypes
    DeleteRegKey HKCU "${UNINSTALL}"
SectionEnd
