// The longest edge of all is halved in turn, and Lawson's flips keep each flat area Delaunay.
#include <algorithm>
#include <queue>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/refine_parts.hpp"

namespace bumpfit {
namespace {

/// Side 3 t + k of triangle t runs from its corner k to the next.
class FlippingRefiner {
 public:
  FlippingRefiner(Mesh& mesh, std::vector<bool>& moving, double edge)
      : mesh_(mesh), moving_(moving), limit_(edge), cutter_(mesh), changed_(mesh.face_count()) {}

  void run() {
    connect();
    for (Index side = 0; side < corners_.size(); side += 3) queue_long_sides(side);
    cut_long_sides();
    for (Index side = 0; side < corners_.size(); ++side) suspects_.push_back(side);
    flip_suspects();
    cut_long_sides();
    std::vector<std::vector<Corner>> pieces(mesh_.face_count());
    for (Index side = 0; side < corners_.size(); ++side) {
      if (changed_[face_of(side)]) pieces[face_of(side)].push_back(corners_[side]);
    }
    cutter_.replace_faces(std::move(pieces), moving_);
  }

 private:
  static Index next(Index side) { return side % 3 == 2 ? side - 2 : side + 1; }
  static Index previous(Index side) { return next(next(side)); }
  [[nodiscard]] Index face_of(Index side) const { return faces_[side / 3]; }
  [[nodiscard]] Index start(Index side) const { return cutter_.welded(corners_[side]); }
  [[nodiscard]] const Vec3& at(Index side) const { return cutter_.position(corners_[side]); }
  [[nodiscard]] double length_of(Index side) const { return length(at(next(side)) - at(side)); }
  [[nodiscard]] bool is_collapsed(Index side) const {
    return start(side) == start(next(side)) || start(side) == start(previous(side)) ||
           start(next(side)) == start(previous(side));
  }

  void connect() {
    for_each_triangle(mesh_, {}, [&](Index face, const Triangle& t) {
      faces_.push_back(face);
      for (const Index k : t) corners_.push_back(cutter_.corner(k));
    });
    std::unordered_map<std::uint64_t, Index> first_side;
    for (Index side = 0; side < corners_.size(); ++side) {
      ring_.push_back(side);
      if (is_collapsed(side)) continue;
      const auto key = edge_key(start(side), start(next(side)));
      std::swap(ring_[side], ring_[first_side.try_emplace(key, side).first->second]);
    }
  }

  /// Puts `to` into the ring of `from`, in its place.
  void hand_over(Index from, Index to) {
    Index before = from;
    while (ring_[before] != from) before = ring_[before];
    ring_[before] = to;
    ring_[to] = ring_[from];
  }

  void join(std::span<const Index> sides) {
    for (std::size_t k = 0; k < sides.size(); ++k) ring_[sides[k]] = sides[(k + 1) % sides.size()];
  }

  void queue_long_sides(Index any_side) {
    if (!moving_[face_of(any_side)] || is_collapsed(any_side)) return;
    for (const Index side : {any_side, next(any_side), previous(any_side)}) {
      if (length_of(side) > limit_) long_sides_.emplace(length_of(side), side);
    }
  }

  void note_change(Index side) {
    changed_[face_of(side)] = true;
    queue_long_sides(side);
    suspects_.insert(suspects_.end(), {side, next(side), previous(side)});
  }

  void cut_long_sides() {
    while (!long_sides_.empty()) {
      const auto [size, side] = long_sides_.top();
      long_sides_.pop();
      if (length_of(side) != size) continue;
      cut(side);
      flip_suspects();
    }
  }

  void cut(Index first) {
    std::vector<Index> sides = {first};
    while (ring_[sides.back()] != first) sides.push_back(ring_[sides.back()]);
    const Index from = start(first);
    std::array<std::vector<Index>, 2> halves;
    for (const Index side : sides) {
      const auto added = static_cast<Index>(corners_.size());
      const Corner end = corners_[next(side)];
      const Corner apex = corners_[previous(side)];
      const Corner middle = cutter_.middle(corners_[side], end);
      corners_.insert(corners_.end(), {middle, end, apex});
      corners_[next(side)] = middle;
      faces_.push_back(face_of(side));
      ring_.resize(corners_.size());
      hand_over(next(side), added + 1);
      join(std::array{next(side), added + 2});
      halves[start(side) == from ? 0 : 1].push_back(side);
      halves[start(side) == from ? 1 : 0].push_back(added);
      note_change(side);
      note_change(added);
    }
    for (const std::vector<Index>& half : halves) join(half);
  }

  /// Tells whether the triangles on either side could be cut along their other diagonal with no
  /// change to the shape, the material, the shading or the texture.
  [[nodiscard]] bool are_one_area(Index side, Index twin) const {
    // An STL's floats leave a slanted plane uneven by far less than this share of an edge.
    constexpr double kFlatness = 1e-4;
    // A texture may shift by this much, which is a small part of a texel.
    constexpr double kTextureShift = 1e-5;
    const auto run_of = [&](Index s) {
      return std::ranges::upper_bound(mesh_.run_starts, face_of(s));
    };
    if (run_of(side) != run_of(twin)) return false;
    const Vec3 along = at(twin) - at(side);
    const Vec3 near = at(previous(side)) - at(side);
    const Vec3 far = at(previous(twin)) - at(side);
    const Vec3 normal = cross(along, near);
    const Vec3 other = cross(far, along);
    if (dot(normal, other) < 0 ||
        std::abs(dot(normal, far)) > kFlatness * limit_ * std::max(length(normal), length(other)))
      return false;
    const auto value = [](const std::vector<Vec3>& values, Index k) {
      return k == kNoIndex ? Vec3{} : values[k];
    };
    const auto texture = [&](Index s) { return value(mesh_.textures, corners_[s].texture); };
    const auto shading = [&](Index s) { return value(mesh_.normals, corners_[s].normal); };
    for (const auto& [a, b] : {std::pair(side, next(twin)), std::pair(next(side), twin)}) {
      if (texture(a) != texture(b) || shading(a) != shading(b)) return false;
    }
    if (corners_[side].texture == kNoIndex) return true;
    const Vec3 foreseen =
        texture(side) +
        1 / dot(normal, normal) *
            (dot(cross(far, near), normal) * (texture(twin) - texture(side)) +
             dot(cross(along, far), normal) * (texture(previous(side)) - texture(side)));
    return length(foreseen - texture(previous(twin))) <= kTextureShift;
  }

  /// An edge is Delaunay unless the two angles that face it sum to more than a half turn.
  [[nodiscard]] bool should_flip(Index side, Index twin) const {
    // Four points on one circle must not be flipped back and forth by rounding.
    constexpr double kMargin = 1e-3;
    if (twin == side || ring_[twin] != side || start(twin) == start(side) ||
        !moving_[face_of(side)] || !moving_[face_of(twin)] ||
        start(previous(side)) == start(previous(twin)))
      return false;
    const auto cosine = [&](Index s) {
      return dot(unit(at(s) - at(previous(s))), unit(at(next(s)) - at(previous(s))));
    };
    const auto sine = [](double c) { return std::sqrt(std::max(1 - c * c, 0.0)); };
    const double a = cosine(side);
    const double b = cosine(twin);
    return a + b < -kMargin * (sine(a) + sine(b)) - 1e-12 && are_one_area(side, twin);
  }

  void flip_suspects() {
    while (!suspects_.empty()) {
      const Index side = suspects_.back();
      suspects_.pop_back();
      const Index twin = ring_[side];
      if (!should_flip(side, twin)) continue;
      hand_over(previous(side), twin);
      hand_over(previous(twin), side);
      join(std::array{previous(side), previous(twin)});
      corners_[side] = corners_[previous(twin)];
      corners_[twin] = corners_[previous(side)];
      note_change(side);
      note_change(twin);
    }
  }

  Mesh& mesh_;
  std::vector<bool>& moving_;
  double limit_;
  MeshCutter cutter_;
  std::vector<bool> changed_;    ///< It marks the mesh's faces that do not stay whole.
  std::vector<Corner> corners_;  ///< Each side starts at one.
  std::vector<Index> ring_;      ///< It leads from each side to the next one on the same edge.
  std::vector<Index> faces_;     ///< Each triangle counts as a piece of this face.
  std::vector<Index> suspects_;  ///< These sides may not be Delaunay.
  std::priority_queue<std::pair<double, Index>> long_sides_;
};

}  // namespace

void refine_with_flips(Mesh& mesh, std::vector<bool>& moving, double edge) {
  FlippingRefiner(mesh, moving, edge).run();
}

}  // namespace bumpfit
