/* tirx-verify: proves kernels safe for all sizes, or shows the input that breaks them. */
#include "proving.h"

static const cli_command command = {
    .name = "tirx-verify",
    .operands = "PATH...",
    .about = "Proves TIRx kernels safe for all sizes, or shows the input that breaks them.\n"
             "A PATH is a script, the JSON form, a folder, `-` for standard input, or `file.py::name`.\n"
             "Only --import runs it.\n",
    .epilogue = "Examples:\n"
                "  tirx-verify matmul.py\n"
                "  tirx-verify kernels/ --format concise\n"
                "  tirx-verify matmul.py::matmul --set m=128,n=128 --assume 'k % 8 == 0'\n"
                "  tirx-verify --import norm.py --entry 'get_kernel(hidden=4096)'\n"
                "  tirx-verify softmax.py --max-elements 2^40\n"
                "\n"
                "Exit status: 0 all proved, 1 a bug, 2 bad usage or input, 3 something is unknown.\n"
                "When several apply, 1 wins over 2 and 2 over 3.\n",
    .tables = {cli_proof_options, cli_assist_options, cli_cache_options},
    .checks_kernels = true,
    .has_project = true,
};

int main(int argc, char **argv)
{
    cli_options options;
    cli_proof_settings settings = {.assists = true};
    int code;
    if (cli_parse_options(&command, argc, argv, &options, &code) && cli_read_proof_settings(&options, &settings)) {
        cli_checker prover = cli_prover(&settings);
        settings.cache = cli_cache_open(&options);
        code = cli_run_session(&options, &prover);
        cli_cache_close(&settings.cache);
    }
    tirx_arena_free(&settings.arena);
    cli_options_free(&options);
    return code;
}
