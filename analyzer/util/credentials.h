/* Finds what is shaped like a credential in source code. Masking too much costs little. */
#pragma once

#define CREDENTIAL_MARK '\1'

/* Overwrites each byte of each with CREDENTIAL_MARK. The text may have several lines, and keeps
 * them. */
void credentials_mark(char *text);
