// A JPEG writer, since the program only reads them.
#pragma once

#include <array>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

// This needs <cstdio> and does not include it.
#include <jpeglib.h>

namespace bumpfit::test {

/// The rows have one channel or three. `add_markers` writes what stands before the pixels.
inline std::string encode_jpeg(std::vector<std::vector<JSAMPLE>> rows, int channels,
                               bool is_progressive,
                               const std::function<void(j_compress_ptr)>& add_markers) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct writer{};
  writer.err = jpeg_std_error(&errors);
  jpeg_create_compress(&writer);
  std::array<unsigned char, 8192> room{};
  unsigned char* bytes = room.data();
  unsigned long size = room.size();  // NOLINT(google-runtime-int): libjpeg's type
  jpeg_mem_dest(&writer, &bytes, &size);
  writer.image_width = static_cast<JDIMENSION>(rows[0].size()) / channels;
  writer.image_height = static_cast<JDIMENSION>(rows.size());
  writer.input_components = channels;
  writer.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&writer);
  if (is_progressive) jpeg_simple_progression(&writer);
  jpeg_start_compress(&writer, TRUE);
  add_markers(&writer);
  for (std::vector<JSAMPLE>& row : rows) {
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&writer, &start, 1);
  }
  jpeg_finish_compress(&writer);
  jpeg_destroy_compress(&writer);
  return {bytes, bytes + size};
}

}  // namespace bumpfit::test
