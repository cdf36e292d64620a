// The height field as the manual states it, sharing no math with the product.
#pragma once

#include <cmath>
#include <stdexcept>

#include "core/field/field.hpp"
#include "tests/support/numbers.hpp"

namespace bumpfit::test {

inline double plain_bump(const FieldShape& shape, const Bump& bump, Point p) {
  const double angle = bump.angle * std::numbers::pi / 180;
  const double dx = p.x - bump.center.x;
  const double dy = p.y - bump.center.y;
  const double rho = std::hypot((dx * std::cos(angle) + dy * std::sin(angle)) / bump.radius_u,
                                (dy * std::cos(angle) - dx * std::sin(angle)) / bump.radius_v);
  const double a = bump.amplitude;
  if (shape.profile == kProfileId<Gaussian>) return a * std::exp(-rho * rho / 2);
  if (shape.profile == kProfileId<InverseQuadratic>) return a / (1 + rho * rho);
  if (rho >= shape.stretch) return 0;
  switch (shape.profile) {
    case kProfileId<Wendland>: return a * std::pow(1 - rho, 4) * (4 * rho + 1);
    case kProfileId<Cosine>: return a * (1 + std::cos(std::numbers::pi * rho)) / 2;
    case kProfileId<Paraboloid>: return a * (1 - rho * rho);
    case kProfileId<Cone>: return a * (1 - rho);
    case kProfileId<SphericalCap>: {
      const double sphere = (bump.radius_u * bump.radius_u + a * a) / (2 * std::abs(a));
      return std::copysign(std::sqrt(sphere * sphere - dx * dx - dy * dy) - sphere + std::abs(a),
                           a);
    }
    case kProfileId<ConicCap>: {
      const double k = bump.conic;
      const double vertex = (bump.radius_u * bump.radius_u + (1 + k) * a * a) / (2 * a);
      const double r2 = dx * dx + dy * dy;
      return a - r2 / (vertex * (1 + std::sqrt(1 - (1 + k) * r2 / (vertex * vertex))));
    }
    case kProfileId<Tabulated>: {
      const double position = rho / shape.stretch * static_cast<double>(shape.table.size());
      const Cubic<double>& c = shape.table.at(static_cast<std::size_t>(position));
      const double t = position - std::floor(position);
      return a * (c.c0 + c.c1 * t + c.c2 * t * t + c.c3 * t * t * t);
    }
    default: throw std::logic_error("add this profile's formula");
  }
}

inline double plain_height(const FieldShape& shape, const Field& field, Point middle, Point p) {
  double height = 0;
  for (const Bump& bump : field.bumps) {
    const double own = plain_bump(shape, bump, p);
    if (shape.reduce == Reduce::kSum) height += own;
    if (shape.reduce == Reduce::kMax) height = strict_max(height, own);
    if (shape.reduce == Reduce::kMin) height = strict_min(height, own);
  }
  const Plane& plane = field.plane;
  return height + plane.offset + plane.tilt.x * (p.x - middle.x) + plane.tilt.y * (p.y - middle.y);
}

}  // namespace bumpfit::test
