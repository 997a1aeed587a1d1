/* Prints the instruction table as the end of docs/instruction-table.md has it. */
#include "tirx/ptx.h"

#include <stdio.h>

static void print_cell(const char *code)
{
    printf("%s", *code ? " `" : "");
    for (const char *next = code; *next; next++)
        printf("%s%c", *next == '|' ? "\\" : "", *next);
    printf("%s |", *code ? "`" : "");
}

int main(void)
{
    static const char *const roles[] = {
        [TIRX_PTX_ALONE] = "",
        [TIRX_PTX_ATOMIC] = " atomic",
        [TIRX_PTX_FENCE] = " fence",
        [TIRX_PTX_LANES] = " lanes",
        [TIRX_PTX_WARP_WIDE] = " warp-wide",
        [TIRX_PTX_BARRIER] = " barrier",
        [TIRX_PTX_MBARRIER] = " mbarrier",
        [TIRX_PTX_COPY] = " copy",
    };
    printf("| Mnemonic | Modifiers | Operands | Role | Meaning |\n|---|---|---|---|---|\n");
    for (size_t i = 0; tirx_ptx_form_at(i); i++) {
        const tirx_ptx_form *form = tirx_ptx_form_at(i);
        printf("|");
        print_cell(form->mnemonic);
        print_cell(form->modifiers);
        print_cell(form->operands);
        printf("%s | %s |\n", roles[form->sync], form->summary);
    }
    return 0;
}
