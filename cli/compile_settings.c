#include "compile_settings.h"

#include "lower/passes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const cli_option own_options[] = {
    {"--output", "FILE", "where to write, or `-`; a failure leaves FILE as it was"},
    {"--emit", "library|cuda|ptx|cubin|llvm|object|header", "what to write (default: by the suffix, or library)"},
    {"--arch", "sm_80|sm_86|sm_87|sm_89|sm_90|sm_90a|sm_100|sm_100a|sm_103a",
     "the GPU (default: the kernels', or " LOWER_DEFAULT_ARCH ")"},
    {"--cpu", "NAME", "the processor, as LLVM names it, such as x86-64-v3 (default: this one)"},
    {"--fast-math", NULL, "let floats be contracted, reordered and approximated"},
    {"--allow-unknown", NULL, "compile a kernel whose verdict is `unknown`"},
    {"--no-verify", NULL, "compile without a proof"},
    {"--validate", NULL, "print a line for the proof of each pass, which is otherwise silent"},
    {"--no-validate", NULL, "trust the passes without those proofs"},
    {"--save-failures", "FOLDER", "where to save the programs of a pass that is not proved"},
    {0},
};

const cli_command cli_compile_command = {
    .name = "tirx-compile",
    .operands = "FILE[::NAME]",
    .about = "Verifies TIRx kernels, then compiles them into a library with the TVM-FFI ABI.\n"
             "Each pass is proved to keep the meaning. The packed ABI's argument handling, text emission, LLVM and\n"
             "NVRTC are trusted.\n"
             "FILE is a script, the JSON form or `-` for standard input. Only --import runs it.\n"
             "Text goes to standard output, and anything else to FILE's name with another suffix.\n",
    .epilogue = "Examples:\n"
                "  tirx-compile matmul.py::matmul --arch sm_90a -o matmul.so\n"
                "  tirx-compile matmul.py::matmul --emit cuda\n"
                "  tirx-compile softmax.py::softmax --set n=1024 --fast-math -o softmax.cubin\n"
                "  tirx-compile --import norm.py --entry 'get_kernel(hidden=4096)' --arch sm_100a\n"
                "\n"
                "Exit status: 0 compiled, 1 a bug or a refuted pass, 2 bad usage or input or a failure to compile,\n"
                "3 a kernel's verdict is unknown. A pass that cannot be validated is only a warning.\n",
    .tables = {own_options, cli_proof_options},
    .checks_kernels = true,
};

static const struct {
    const char *suffix;
    bool is_text;
} products[] = {
    [CLI_LIBRARY] = {".so", false},  [CLI_CUDA] = {".cu", true}, [CLI_PTX] = {".ptx", true},
    [CLI_CUBIN] = {".cubin", false}, [CLI_LLVM] = {".ll", true}, [CLI_OBJECT] = {".o", false},
    [CLI_HEADER] = {".h", true},
};

static const char *choices_of(const char *name)
{
    const cli_option *option = own_options;
    while (strcmp(option->name, name) != 0)
        option++;
    return option->value;
}

static bool read_choice(const cli_options *options, const char *name, int *choice)
{
    const cli_argument *given = cli_given(options, name);
    *choice = given ? cli_find_choice(choices_of(name), given->value) : *choice;
    return *choice >= 0 || cli_usage_error(&cli_compile_command, "`%s` needs one of %s, not `%s`", name,
                                           choices_of(name), given->value);
}

/* The input's name with the product's suffix, in the current folder. */
static const char *usual_output(const char *path, cli_compile_settings *s)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    return tirx_arena_printf(&s->proof.arena, "%.*s%s", length, name, products[s->product].suffix);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool read_output(const cli_options *options, const char *path, cli_compile_settings *s)
{
    const cli_argument *output = cli_given(options, "--output");
    int product = CLI_LIBRARY;
    for (int i = 0; output && i < (int)TIRX_COUNT(products); i++)
        product = cli_has_suffix(output->value, products[i].suffix) ? i : product;
    if (!read_choice(options, "--emit", &product))
        return false;
    s->product = (cli_product)product;
    if (output)
        s->output = strcmp(output->value, "-") != 0 ? output->value : NULL;
    else if (!products[product].is_text && strcmp(path, "-") == 0)
        return cli_usage_error(&cli_compile_command, "standard input has no name to go by: give `-o FILE`");
    else if (!products[product].is_text)
        s->output = usual_output(path, s);
    return !s->output || !is_same_file(path, s->output) ||
           cli_usage_error(&cli_compile_command, "the output `%s` is the input", s->output);
}

bool cli_read_compile_settings(const cli_options *options, cli_compile_settings *s)
{
    if (options->paths.count > 1)
        return cli_usage_error(&cli_compile_command, "one file is compiled at a time, but `%s` is a second path",
                               options->paths.items[1]);
    const cli_argument *arch = cli_given(options, "--arch"), *cpu = cli_given(options, "--cpu");
    s->target =
        (codegen_options){arch ? arch->value : NULL, cpu ? cpu->value : NULL, cli_given(options, "--fast-math")};
    s->verifies = !cli_given(options, "--no-verify");
    const cli_argument *lists = cli_given(options, "--validate"), *skips = cli_given(options, "--no-validate");
    s->validates = !skips || (lists && lists > skips);
    s->lists_passes = lists && s->validates;
    s->allows_unknown = cli_given(options, "--allow-unknown");
    const char *name;
    char *path = cli_split_path(options->paths.items[0], &name);
    int known = 0;
    bool done = read_choice(options, "--arch", &known) && read_output(options, path, s);
    free(path);
    return done && cli_read_proof_settings(options, &s->proof);
}

void cli_choose_arch(const tirx_node *module, cli_compile_settings *s)
{
    if (s->target.arch)
        return;
    s->target.arch = LOWER_DEFAULT_ARCH;
    const char *known = choices_of("--arch");
    TIRX_EACH (i, tirx_as_module(module)->functions) {
        tirx_nodes attrs = tirx_as_function(tirx_as_module(module)->functions.items[i])->attrs;
        const tirx_string_imm *wanted = tirx_as_string_imm(tirx_find_attr(attrs, "tirx.cuda_arch"));
        if (wanted && cli_find_choice(known, wanted->value) > cli_find_choice(known, s->target.arch))
            s->target.arch = wanted->value;
    }
}

void cli_configure_passes(tirx_builder *b, const cli_compile_settings *s, tirx_pool *config)
{
    TIRX_PUSH(*config, tirx_make_attr(b, LOWER_ARCH, tirx_make_string(b, s->target.arch)));
    TIRX_PUSH(*config, tirx_make_attr(b, LOWER_FAST_MATH, tirx_make_index(b, s->target.fast_math)));
    if (s->proof.max_elements)
        TIRX_PUSH(*config, tirx_make_attr(b, LOWER_MAX_ELEMENTS, tirx_make_index(b, s->proof.max_elements)));
    TIRX_EACH (i, s->proof.fixed) {
        tirx_text name = {0};
        tirx_text_printf(&name, LOWER_FIXED "%s", s->proof.fixed.items[i].name);
        TIRX_PUSH(*config, tirx_make_attr(b, name.data, tirx_make_index(b, s->proof.fixed.items[i].value)));
        free(name.data);
    }
}
