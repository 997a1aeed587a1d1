/* What a helper of T.cuda puts into an instruction descriptor of `tcgen05`. */
#ifndef TIRX_PRIVATE_DESCRIPTORS_H
#define TIRX_PRIVATE_DESCRIPTORS_H

#include "tirx/build.h"

/* Works out the bits for a call of TIRX_OP_ENCODE_PRODUCT or TIRX_OP_ENCODE_SCALED_PRODUCT. Gives NULL, or else the
 * name of an attribute that has no encoding. */
const char *tirx_instruction_descriptor(const tirx_call *call, uint32_t *bits);

#endif
