libtirx_sources += files('assumptions.c', 'document.c', 'entries.c', 'nodes.c', 'values.c', 'write.c')
