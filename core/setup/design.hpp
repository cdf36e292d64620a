// A spec with its defaults resolved, its mesh made and its losses prepared.
#pragma once

#include "core/geometry/domain.hpp"
#include "core/geometry/wrap.hpp"
#include "core/objective/problem.hpp"
#include "core/setup/plan.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

/// What the caller will do with a design. It decides what must be given and what is prepared.
enum class Purpose {
  kApply,   ///< The field is taken as it is written.
  kFit,     ///< Bumps and losses are needed, and whatever is left open starts at a good value.
  kVerify,  ///< Only the mesh and the losses are prepared.
  kProbe,   ///< This is as kFit, but an even array stands in for the bumps that would be grown.
};

inline bool is_fit(Purpose purpose) {
  return purpose == Purpose::kFit || purpose == Purpose::kProbe;
}

/// The level plate on which a field that is exported as a spline stands.
struct SmoothBase {
  double height = 0;
  bool is_ellipse = false;
};

struct Design {
  Purpose purpose = Purpose::kApply;
  Spec spec;  ///< Its inputs keep their names, but not their data.
  /// A generated grid is left empty, as it would double the memory of a fit. See base_mesh().
  Mesh mesh;
  std::size_t vertex_count = 0;
  Domain domain;
  Problem problem;
  Field start;
  Plan plan;
  SmoothBase smooth_base;
  /// Under mesh.wrap this has the part, and the mesh and the domain above are those of its chart.
  std::shared_ptr<const Wrap> wrap;

  /// These three concern the mesh that is exported.
  [[nodiscard]] std::size_t moving_vertex_count() const {
    return wrap ? std::ranges::count(wrap->moves(), true) : domain.vertices.size();
  }
  [[nodiscard]] std::size_t part_vertex_count() const {
    return wrap ? wrap->part.positions.size() : vertex_count;
  }
  [[nodiscard]] std::vector<bool> part_moves() const {
    return wrap ? wrap->moves() : domain.moves(vertex_count);
  }
  /// Returns a finished mesh as the losses see it: from above, or along the normals of a wrap.
  [[nodiscard]] Surface top_of(const Mesh& finished) const {
    if (wrap) return wrap->measured(finished);
    return surface_of(finished, domain.up, spec.mesh.grid && purpose != Purpose::kVerify);
  }

  /// Returns the mesh before it is displaced.
  [[nodiscard]] Mesh base_mesh() const {
    return mesh.positions.empty() ? make_grid(*spec.mesh.grid, domain.up) : mesh;
  }

  /// Returns text for people about a field with this many bumps.
  [[nodiscard]] std::string describe_field(const std::string& bumps) const;

  /// Returns the first value that a loss offers for this member.
  template <class T>
  [[nodiscard]] std::optional<T> hint(std::optional<T> Hints::*member) const {
    for (const Term& term : problem.losses) {
      if (term.hints.*member) return term.hints.*member;
    }
    return std::nullopt;
  }
  /// Returns the first light that a loss puts the part in, or null.
  [[nodiscard]] const OpticalBench* optics() const {
    for (const Term& term : problem.losses) {
      if (term.optics) return term.optics.get();
    }
    return nullptr;
  }
  /// Returns the radius of the spherical cap whose focal length is 1.
  [[nodiscard]] double sphere_per_focus() const {
    return optics() != nullptr ? optics()->sphere_per_focus() : kAcrylicIor - 1;
  }

  /// Returns a message about the first thing that a top with these points runs into.
  [[nodiscard]] std::optional<std::string> obstacle(std::span<const Vec3> top) const;
};

/// Every input of the spec must hold its data. Throws InputError.
Design prepare(Spec spec, Purpose purpose, Notes& notes);

/// Returns what the part takes of the field's heights, which under a wrap fade and meet at seams.
std::vector<double> settled(const Design& design, std::vector<double> heights);

/// Returns the design's mesh with the field's heights, and with its normals renewed.
Mesh displace(const Design& design, const Field& field);
/// This does the same with heights that have settled already.
Mesh displace(const Design& design, const Field& field, std::span<const double> heights);

/// Returns where each amplitude of a detail has its peak.
std::vector<Point> detail_centers(const DetailLattice& lattice);

/// Returns the design's spec with `field` in place of its bumps, offset and tilt.
Spec spec_with(const Design& design, const Field& field);

}  // namespace bumpfit
