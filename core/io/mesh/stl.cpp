#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/errors.hpp"
#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/geometry/weld.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kHeaderBytes = 80;
constexpr std::size_t kFirstRecord = kHeaderBytes + sizeof(std::uint32_t);
constexpr std::size_t kRecordBytes = 50;

constexpr std::string_view kOffsetMark = "bumpfit offset ";

using Floats = std::array<float, 3>;

template <class Position>
Mesh welded(std::size_t corners, const Position& position) {
  Mesh mesh;
  mesh.corners = first_at_same_place(corners, position);
  mesh.positions = mapped(number_places(mesh.corners), position);
  for (Index end = 3; end <= corners; end += 3) mesh.face_starts.push_back(end);
  return mesh;
}

Mesh read_binary(const std::filesystem::path& file, std::size_t count) {
  const std::string bytes = read_bytes(file, kMostMeshBytes);
  if (bytes.size() < kFirstRecord + kRecordBytes * count)
    throw InputError(file, "changed while it was read");
  Vec3 offset{};
  if (bytes.starts_with(kOffsetMark)) {
    std::vector<std::string_view> words;
    split_words(std::string_view(bytes).substr(0, kHeaderBytes).substr(kOffsetMark.size()), words);
    for (std::size_t k = 0; k < std::min(words.size(), offset.size()); ++k)
      offset[k] = parse_number(words[k]).value_or(0);
  }
  const auto position = [&](std::size_t corner) {
    Floats p{};
    std::memcpy(p.data(),
                &bytes[kFirstRecord + corner / 3 * kRecordBytes + (1 + corner % 3) * sizeof p],
                sizeof p);
    return offset + Vec3{p[0], p[1], p[2]};
  };
  for (std::size_t corner = 0; corner < 3 * count; ++corner) {
    if (std::ranges::all_of(position(corner), is_finite)) continue;
    throw InputError(file,
                     fmt::format("triangle {} has a corner that is not finite", corner / 3 + 1));
  }
  return welded(3 * count, position);
}

Mesh read_ascii(const std::filesystem::path& file) {
  const std::string text = read_text(file, kMostMeshBytes);
  std::vector<Vec3> corners;
  std::vector<std::string_view> words;
  std::string keyword;
  std::size_t closed = 0;  // This counts the corners of the facets that have ended.
  std::string_view rest = text;
  for (std::size_t line = 1; !rest.empty(); ++line) {
    split_words(take_line(rest), words);
    if (words.empty()) continue;
    keyword = lowered(words[0]);
    if (keyword == "vertex") {
      Vec3& corner = corners.emplace_back();
      for (std::size_t k = 0; k < 3; ++k) {
        std::string scratch;
        corner[k] = words.size() == 4
                        ? parse_number(append_number(scratch, words[k + 1])).value_or(NAN)
                        : NAN;
        if (std::isnan(corner[k]))
          throw InputError(file, line, "a vertex needs three finite numbers");
      }
    } else if (keyword == "endfacet" || keyword == "endsolid") {
      if (keyword == "endfacet") closed += 3;
      if (corners.size() != closed) throw InputError(file, line, "a facet needs three vertices");
    } else if (keyword != "solid" && keyword != "facet" && keyword != "outer" &&
               keyword != "endloop") {
      throw InputError(file, line, fmt::format("{} is not a word of an STL", in_quotes(words[0])));
    }
  }
  if (keyword != "endsolid")
    throw InputError(file, "is cut off before \"endsolid\"; export it again");
  if (corners.empty()) throw InputError(file, "has no triangles");
  return welded(corners.size(), [&](std::size_t corner) { return corners[corner]; });
}

}  // namespace

void write_stl(const Mesh& mesh, OutputFile& out, const Vec3& offset) {
  std::string header =
      offset == Vec3{} ? "bumpfit" : fmt::format("{}{:.12g}", kOffsetMark, fmt::join(offset, " "));
  header.resize(kHeaderBytes, ' ');
  const auto count = static_cast<std::uint32_t>(mesh.face_count());
  out.write(header);
  out.write(bytes_of(count));
  for (std::size_t f = 0; f < count; ++f) {
    const Vec3 normal = area_normal(mesh, f);
    const auto corner = [&](int k) { return stl_floats(mesh.positions[mesh.face(f)[k]] - offset); };
    const std::array record = {stl_floats(unit_or(normal, normal)), corner(0), corner(1), corner(2),
                               Floats{}};
    out.write(bytes_of(record).substr(0, kRecordBytes));
  }
}

/// A binary file may start with "solid" too, so its length decides.
Mesh read_stl(const std::filesystem::path& file) {
  const std::string start = first_bytes(file);
  std::uint32_t count = 0;
  if (start.size() >= kFirstRecord) std::memcpy(&count, &start[kHeaderBytes], sizeof count);
  std::error_code error;
  const std::uintmax_t length = std::filesystem::file_size(file, error);
  const std::size_t needed = kFirstRecord + kRecordBytes * count;
  // Some programs pad the end.
  if (!error && count > 0 && length >= needed && length < needed + kRecordBytes)
    return read_binary(file, count);
  const bool is_text = start.find(std::string(2, '\0')) == std::string::npos;
  if (is_text) return read_ascii(file);
  throw InputError(
      file, fmt::format("claims {} triangles, which does not fit its {} bytes; export it again",
                        count, length));
}

}  // namespace bumpfit
