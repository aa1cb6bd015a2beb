/* Marks texts in a table for the catalogue. They are translated where they are used. */
#pragma once

#define TR_LATER(english) english

#define TR_PLURAL_LATER(singular, plural) singular, plural
