/* Pointers as integers. A root starts at an unknown address that is aligned as declared, and an integer is a pointer
 * again if it is such an address plus something else. */
#include "machine.h"

/* No hardware has more bits of address, so adding an offset does not wrap. */
#define MAX_ADDRESS ((sym_int)1 << 60)
#define BLOCK_WINDOW ((sym_int)1 << 24)
#define SHARED_WINDOW ((sym_int)1 << 18)

sym_ref pv_root_address(pv_machine *m, pv_root *root)
{
    if (!root->address) {
        pv_terms keys = root->allocated ? pv_coordinates(root->allocated) : (pv_terms){0};
        if (root->allocated && root->space == PV_SHARED) {
            keys.count = 0;
            pv_add_blocks(&keys, root->allocated->launch);
            pv_add_counters(&keys, root->allocated->launch->host_loop, NULL);
        }
        sym_ref units = pv_unknown(m->ctx, "address", &keys, &keys, 0, MAX_ADDRESS / root->alignment);
        root->address = sym_scale(m->ctx, units, root->alignment);
        if (!sym_is_false(root->is_null))
            pv_add_axiom(m->ctx, units, sym_ne(m->ctx, pv_flag(m, pv_is_set(m, units)), pv_flag(m, root->is_null)));
    }
    return root->address;
}

/* The root in scope whose address is a summand of `term`, or NULL. An integer can outlive the scope, but what loops do
 * to a root is followed only within it. */
static pv_root *root_of(const pv_machine *m, sym_ref term)
{
    sym_linear linear = sym_summands(term);
    TIRX_EACH (i, linear)
        TIRX_EACH (j, m->live_roots) {
            pv_root *root = m->live_roots.items[j];
            if (root->address && root->address == sym_scale(m->ctx, linear.atoms[i], linear.coefficients[i]))
                return root;
        }
    return NULL;
}

pv_value pv_pointer_to_integer(pv_machine *m, const tirx_node *node, pv_value pointer)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    if (!tirx_dtype_is_integer(dtype) || dtype.bits != 64 || dtype.lanes != 1)
        return pv_give_up(m, node, "a pointer is modelled as an integer only in 64 bits");
    sym_ref address = sym_add(m->ctx, pv_root_address(m, pointer.root), pointer.term);
    return (pv_value){.term = pv_cast(m, address, TIRX_DTYPE(INT, 64), dtype, PV_FEEDS_ADDRESS),
                      .undefined = pointer.undefined};
}

pv_value pv_integer_to_pointer(pv_machine *m, const tirx_node *node, pv_value address)
{
    /* Where the sum may have wrapped, the pointer has wrapped with it. */
    const sym_int modulus = (sym_int)1 << 64;
    bool wraps = address.term->kind == SYM_MOD && address.term->args[1] == sym_const(m->ctx, modulus);
    sym_ref sum = wraps ? address.term->args[0] : address.term;
    address.root = root_of(m, sum);
    if (!address.root)
        return pv_give_up(m, node, "this integer is not known to be the address of a tensor in scope plus an offset");
    address.term = sym_sub(m->ctx, sum, address.root->address);
    if (wraps)
        address.term = pv_wrap(m->ctx, address.term, TIRX_DTYPE(INT, 64));
    return address;
}

/* An allocation lies within what a block can have, which is all that a matrix descriptor can name. */
static sym_int last_start(const pv_root *root)
{
    return root->bytes->low > 0 && root->bytes->low <= MAX_SHARED ? SHARED_WINDOW - root->bytes->low - 1
                                                                  : SHARED_WINDOW;
}

pv_value pv_shared_address(pv_machine *m, const tirx_node *node, pv_value pointer)
{
    sym_ctx *ctx = m->ctx;
    pv_root *root = pointer.root;
    if (root->space != PV_SHARED)
        return pv_give_up(m, node, "this is not a pointer into shared memory");
    if (!root->shared_address) {
        pv_terms keys = {0};
        pv_add_counters(&keys, m->launch->host_loop, NULL);
        sym_ref units = pv_unknown(ctx, "shared address", &keys, &keys, 0, last_start(root) / root->alignment);
        root->shared_address = sym_scale(ctx, units, root->alignment);
    }
    sym_ref rank = sym_const(ctx, 0);
    for (int axis = 2; axis >= 0; axis--)
        rank = sym_add(ctx, sym_mul(ctx, rank, m->launch->cluster_dim[axis]),
                       sym_mod(ctx, m->launch->block[axis], m->launch->cluster_dim[axis]));
    sym_ref address =
        sym_add(ctx, sym_add(ctx, root->shared_address, pointer.term), sym_scale(ctx, rank, BLOCK_WINDOW));
    return (pv_value){.term = pv_cast(m, address, TIRX_DTYPE(INT, 64), TIRX_DTYPE(UINT, 32), PV_FEEDS_ADDRESS),
                      .undefined = pointer.undefined};
}

/* The window of shared memory is aligned far beyond any access, so either address tells. */
sym_ref pv_is_misaligned(pv_machine *m, pv_root *root, sym_ref offset, sym_int alignment)
{
    if (root->alignment % alignment)
        offset = sym_add(m->ctx, offset, root->shared_address ? root->shared_address : pv_root_address(m, root));
    return pv_is_set(m, sym_mod_by(m->ctx, offset, alignment));
}
