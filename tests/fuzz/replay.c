/* Stands in for libFuzzer in a build without it: gives the target each file that is named by an absolute path. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat status;
        (void)fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        FUZZ_REQUIRE(file && fstat(fileno(file), &status) == 0);
        /* No byte is to spare, so that ASan sees a read past the end. */
        size_t size = (size_t)status.st_size;
        uint8_t *bytes = tirx_alloc(size, 1);
        FUZZ_REQUIRE(fread(bytes, 1, size, file) == size && fclose(file) == 0);
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    return 0;
}
