#include "core/io/config/read_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/config/spec_keys.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/migration/migration.hpp"

namespace bumpfit {
namespace {

/// Leaves whatever is not a number alone, for the reader to refuse.
void make_draft(nlohmann::json& root) {
  constexpr double kFactor = 2;
  // A draft keeps at least this many cells or pixels.
  constexpr double kLeast = 16;
  const auto change = [&](const std::string& path, const auto& changed) {
    const nlohmann::json::json_pointer pointer(path);
    if (root.contains(pointer) && root[pointer].is_number())
      root[pointer] = changed(root[pointer].get<double>());
  };
  const auto fewer = [&](double count) {
    return std::max(std::ceil(count / kFactor), std::min(count, kLeast));
  };
  for (const std::string item : {"", "/0", "/1"}) {
    change("/mesh/grid/vertices" + item, [&](double count) { return fewer(count - 1) + 1; });
    change("/field/detail/cells" + item, fewer);
  }
  change("/mesh/refine/edge", [&](double edge) { return kFactor * edge; });
  for (std::size_t k = 0; root.contains("losses") && k < root["losses"].size(); ++k)
    change(fmt::format("/losses/{}/resolution", k), fewer);
}

}  // namespace

JsonSource read_source(const std::filesystem::path& file, const Overrides& overrides) {
  JsonSource source(file);
  const nlohmann::json& root = source.root;
  for (const std::string& text : overrides.assignments) require_utf8(text);
  for (const auto& name : {overrides.mesh, overrides.target}) require_utf8(name.value_or(""));
  if (overrides.mesh) {
    // A grid says nothing about the file that takes its place, nor does what `auto` chose for
    // another file.
    const bool was_grid = root.contains("mesh") && !root["mesh"].contains("file");
    if (was_grid) source.set("mesh.grid", nullptr);
    for (const std::string key : {"up", "select", "axis"}) {
      const nlohmann::json chosen = root.contains("mesh") && root["mesh"].is_object()
                                        ? root["mesh"].value("chosen", nlohmann::json())
                                        : nlohmann::json();
      if (was_grid || std::ranges::find(chosen, nlohmann::json(key)) != chosen.end())
        source.set("mesh." + key, nullptr);
    }
    source.set("mesh.file", *overrides.mesh);
  }
  if (overrides.target) {
    if (root.value("losses", nlohmann::json()).empty()) source.set("losses.0.type", "height");
    source.set("losses.0.target", *overrides.target);
  }
  for (const std::string& assignment : overrides.assignments) source.assign(assignment);
  if (overrides.draft) make_draft(source.root);
  if (overrides.steps) source.set("optimizer.steps", *overrides.steps);
  return source;
}

Spec read_config(const std::filesystem::path& file, const Overrides& overrides) {
  JsonSource source = read_source(file, overrides);
  return read_config(source);
}

Spec read_config(Document& document) {
  if (is_old_result(document.root)) migrate(document);
  return parse_config(document);
}

Spec parse_config(const Document& document) {
  const Node root(document);
  if (const auto version = root.find("version");
      version && version->integer(1, kMostSteps) > kFormatVersion) {
    version->fail(fmt::format(
        "is newer than {}, the latest that this bumpfit reads; update bumpfit", kFormatVersion));
  }
  Spec spec;
  spec.name = document.name;
  Keys::read(root, spec, spec_keys);
  spec.mesh.is_replaced = document.is_overridden("mesh.file");
  return spec;
}

}  // namespace bumpfit
