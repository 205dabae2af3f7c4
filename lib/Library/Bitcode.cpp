// Embeds the runtime's bitcode, whose path the build gives.

asm(".section .rodata\n"
    ".balign 16\n"
    ".hidden LigaseBitcodeBegin, LigaseBitcodeEnd\n"
    ".globl LigaseBitcodeBegin, LigaseBitcodeEnd\n"
    "LigaseBitcodeBegin:\n"
    ".incbin \"" LIGASE_BITCODE "\"\n"
    "LigaseBitcodeEnd:\n"
    ".previous\n");
