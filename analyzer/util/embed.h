/* Builds a file into the program. The Makefile must list it among the object's prerequisites. */
#pragma once

/* Defines `name` as the file's contents and a final NUL. The path is from the top of the tree. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name                   \
            ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                                      \
    extern const char name[]
