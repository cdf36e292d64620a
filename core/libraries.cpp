// The bodies of the single-header libraries.
#define TINYOBJLOADER_IMPLEMENTATION
#include <tiny_obj_loader.h>

#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>
