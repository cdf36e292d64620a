// The body of the single-header library, which is compiled here to have it read doubles.
#define TINYOBJLOADER_IMPLEMENTATION
#include <tiny_obj_loader.h>
