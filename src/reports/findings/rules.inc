// Every rule of `findings`.
#include "reports/memory/rules.inc"
