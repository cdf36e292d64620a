#include "core/mesh/stl.hpp"

#include <fmt/core.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "core/support/errors.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::size_t kHeaderBytes = 80;
constexpr std::size_t kFirstRecord = kHeaderBytes + sizeof(std::uint32_t);
constexpr std::size_t kRecordBytes = 50;

using Floats = std::array<float, 3>;

Floats narrowed(const Vec3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}

}  // namespace

void write_stl(const Mesh& mesh, OutputFile& out) {
  std::string header = "bumpfit";
  header.resize(kFirstRecord, ' ');
  const auto count = static_cast<std::uint32_t>(mesh.face_count());
  std::memcpy(&header[kHeaderBytes], &count, sizeof count);
  out.write(header);
  for (std::size_t f = 0; f < count; ++f) {
    const Vec3 normal = area_normal(mesh, f);
    const auto corner = [&](int k) { return narrowed(mesh.positions[mesh.face(f)[k]]); };
    const std::array record = {narrowed(length(normal) > 0 ? 1 / length(normal) * normal : normal),
                               corner(0), corner(1), corner(2), Floats{}};
    out.write({reinterpret_cast<const char*>(record.data()), kRecordBytes});
  }
}

Mesh read_stl(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file);
  std::uint32_t count = 0;
  if (bytes.size() >= kFirstRecord) std::memcpy(&count, &bytes[kHeaderBytes], sizeof count);
  if (count == 0 || bytes.size() != kFirstRecord + kRecordBytes * count) {
    throw InputError(file, "is not a whole binary STL; export it again as binary STL or as OBJ");
  }
  const auto position = [&](std::size_t corner) {
    Floats p{};
    std::memcpy(p.data(),
                &bytes[kFirstRecord + corner / 3 * kRecordBytes + (1 + corner % 3) * sizeof p],
                sizeof p);
    return Vec3{p[0], p[1], p[2]};
  };
  std::vector<Index> order(std::size_t{3} * count);
  std::iota(order.begin(), order.end(), 0);
  for (const Index corner : order) {
    if (std::ranges::all_of(position(corner), is_finite)) continue;
    throw InputError(file,
                     fmt::format("triangle {} has a corner that is not finite", corner / 3 + 1));
  }
  tbb::parallel_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return position(a) < position(b); });
  Mesh mesh;
  mesh.corners.resize(order.size());
  for (const Index corner : order) {
    if (mesh.positions.empty() || mesh.positions.back() != position(corner))
      mesh.positions.push_back(position(corner));
    mesh.corners[corner] = static_cast<Index>(mesh.positions.size() - 1);
  }
  for (Index f = 1; f <= count; ++f) mesh.face_starts.push_back(3 * f);
  return mesh;
}

}  // namespace bumpfit
