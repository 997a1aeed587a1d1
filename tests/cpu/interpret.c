/* Interprets kernels, many in one process, and shows their arguments before and after. libraries.py drives it.
 *
 * Each line of the input is a job, of tab-separated fields: a script, a kernel's name, and then NAME=VALUE for a size
 * or a scalar, or NAME<FILE for the bytes of a tensor. Names that the kernel lacks are ignored, and other tensors are
 * random. Each line of the output is a key and its tab-separated values. */
#include "../script/read_script.h"
#include "tirx/traverse.h"
#include "verifier/input_options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 200000000, MAX_ELEMENTS = 1 << 20 };

typedef struct {
    tirx_ctx ctx;
    tirx_builder builder;
    const tirx_script_entry *entry;
    tirx_input input;
    tirx_map given; /* From a scalar to its text, and from a tensor to the name of its file. */
} job;

static void read_cells(job *j, const tirx_node *param, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        tirx_fail(&j->ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot read %s", path);
        return;
    }
    tirx_input_cell cell = {.param = param};
    for (; (cell.bytes = (int)fread(&cell.bits, 1, sizeof cell.bits, file)); cell.offset += cell.bytes)
        TIRX_PUSH(j->input.cells, cell);
    (void)fclose(file);
}

static void give(job *j, char *field)
{
    size_t length = strcspn(field, "=<");
    const tirx_function *function = tirx_as_function(j->entry->function);
    tirx_pool vars = {0};
    if (field[length] == '=')
        tirx_scalar_inputs(function, &vars);
    tirx_nodes candidates = field[length] == '=' ? (tirx_nodes){vars.items, vars.count} : function->params;
    TIRX_EACH (i, candidates) {
        const char *name = tirx_as_var(candidates.items[i])->name;
        if (strlen(name) != length || strncmp(name, field, length) != 0)
            continue;
        tirx_map_put(&j->given, candidates.items[i], field + length + 1);
        if (field[length] == '=')
            tirx_input_apply(&j->ctx, &function->base, "--set", field, &j->input);
        else
            read_cells(j, candidates.items[i], field + length + 1);
    }
    free((void *)vars.items);
}

static const tirx_node *fold(tirx_site *site, const tirx_node *node)
{
    const job *j = site->data;
    const char *text = tirx_map_get(&j->given, node);
    if (text)
        return tirx_make_int(site->builder, tirx_dtype_of(node), strtoll(text, NULL, 10));
    if (tirx_as_cast(node))
        return tirx_convert(site->builder, tirx_dtype_of(node), tirx_as_cast(node)->value);
    const tirx_binary *binary = tirx_as_binary(node);
    return binary ? tirx_arith(site->builder, node->kind, binary->a, binary->b) : node;
}

static void put_parameter(job *j, const tirx_node *param)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_ANY_EXPR, fold}, {0}};
    const tirx_tensor_type *type = tirx_as_tensor_type(param->type);
    printf("%s\t%s\t%s", type ? "tensor" : "scalar", tirx_as_var(param)->name,
           tirx_dtype_name(type ? type->dtype : tirx_dtype_of(param)).text);
    for (size_t i = 0; type && i < type->shape.count; i++) {
        const tirx_int_imm *extent = tirx_as_int_imm(tirx_structural_map(
            &j->builder, type->shape.items[i], TIRX_POST_ORDER, &(tirx_mutator){callbacks, .options.data = j}));
        printf("\t%lld", extent ? (long long)extent->value : -1);
    }
    putchar('\n');
}

/* `is_initial` leaves out the tensors that were given. */
static void run(job *j, const tirx_node *function, bool is_initial)
{
    tirx_nodes params = tirx_as_function(function)->params;
    TIRX_VEC(tirx_contents) contents = {0};
    TIRX_EACH (i, params)
        if (tirx_as_tensor_type(params.items[i]->type) && !(is_initial && tirx_map_get(&j->given, params.items[i])))
            TIRX_PUSH(contents, (tirx_contents){.name = tirx_as_var(params.items[i])->name, .limit = MAX_ELEMENTS});
    tirx_report report = {0};
    tirx_interpret_contents(&j->ctx, function, j->entry->module, &j->input, &report, contents.items, contents.count);
    TIRX_EACH (i, contents)
        if (contents.items[i].text)
            printf("%s\t%s\t%s\n", is_initial ? "before" : "after", contents.items[i].name, contents.items[i].text);
    TIRX_EACH (i, report.findings)
        printf("finding\t%s: line %d: %s\n", tirx_rule_name(report.findings.items[i].rule),
               report.findings.items[i].primary.span.line, report.findings.items[i].message);
    tirx_report_free(&report);
    free(contents.items);
}

static void do_job(const tirx_script_entry *entry, char *fields)
{
    job j = {.builder.ctx = &j.ctx, .entry = entry, .input = {.fill = TIRX_FILL_RANDOM, .max_steps = MAX_STEPS}};
    while (fields)
        give(&j, strsep(&fields, "\t"));
    tirx_function idle = *tirx_as_function(entry->function);
    TIRX_EACH (i, idle.params)
        put_parameter(&j, idle.params.items[i]);
    /* The body stays, since a tensor that nothing indexes counts as a raw pointer. */
    const tirx_node *never =
        tirx_make_if(&j.builder, tirx_make_int(&j.builder, TIRX_DTYPE(BOOL, 8), 0), idle.body, NULL);
    idle.body = tirx_make_seq(&j.builder, TIRX_LIST(never));
    if (!j.ctx.status)
        run(&j, tirx_make(&j.builder, TIRX_FUNCTION, &idle), true);
    if (!j.ctx.status)
        run(&j, entry->function, false);
    if (j.ctx.status)
        printf("stopped\t%s\n", j.ctx.message);
    tirx_map_free(&j.given);
    tirx_input_free(&j.input);
    tirx_builder_free(&j.builder);
    tirx_ctx_clear(&j.ctx);
}

static const tirx_script_entry *find_kernel(tirx_ctx *ctx, const tirx_script *script, const char *name)
{
    TIRX_EACH (i, script->entries) {
        const tirx_script_entry *entry = &script->entries.items[i];
        if (strcmp(entry->name, name) == 0 && entry->function)
            return entry;
        if (strcmp(entry->name, name) == 0)
            tirx_fail(ctx, TIRX_ERR_UNSUPPORTED, (tirx_span){0}, "%s: %s", name, entry->message);
    }
    tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "there is no kernel called %s", name);
    return NULL;
}

int main(void)
{
    tirx_ctx ctx = {0};
    tirx_script script = {0};
    char *line = NULL, *current = NULL;
    size_t capacity = 0;
    while (!ctx.status && getline(&line, &capacity, stdin) > 0) {
        char *fields = line;
        line[strcspn(line, "\n")] = '\0';
        const char *path = strsep(&fields, "\t"), *name = strsep(&fields, "\t");
        if (!current || strcmp(current, path) != 0) {
            tirx_script_free(&script);
            free(current);
            current = tirx_strdup(path);
            read_script(&ctx, current, &script);
        }
        const tirx_script_entry *entry = find_kernel(&ctx, &script, name ? name : "");
        puts("job");
        if (entry)
            do_job(entry, fields);
    }
    int status = ctx.status ? EXIT_FAILURE : EXIT_SUCCESS;
    if (ctx.status)
        fprintf(stderr, "%s:%d: %s\n", current, ctx.span.line, ctx.message);
    tirx_script_free(&script);
    tirx_ctx_clear(&ctx);
    free(current);
    free(line);
    return status;
}
