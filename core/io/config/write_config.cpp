#include "core/io/config/write_config.hpp"

#include <fmt/format.h>

#include "core/io/config/spec_keys.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string settings_text(const Spec& spec) {
  const Json all = Keys::write(spec, spec_keys);
  Json exports = Json::object();
  if (spec.exports.solid) exports["solid"] = all.at("export").at("solid");
  Json json = {all.at("mesh"), all.at("field"), all.at("optimizer"),
               spec.grow ? all.at("grow") : Json(), exports};
  if (const auto& place = spec.place) {
    json.push_back({place->center ? Json(*place->center) : Json(), place->angle, place->scale,
                    place->height.value_or(place->scale)});
  }
  for (const LossSpec& loss : spec.losses) json.push_back(Keys::write(loss, loss_keys));
  return text_of(json);
}

std::string config_text(const Spec& spec, const std::filesystem::path& folder) {
  const Keys::Rename rename = [&](const std::string& file) { return path_from(folder, file); };
  std::string out = "{\n";
  const auto write_list = [&](const char* key, const auto& items, auto declare) {
    out.append(fmt::format("  \"{}\": [", key));
    for (std::size_t i = 0; i < items.size(); ++i)
      out.append((i == 0 ? "\n    " : ",\n    ") + text_of(Keys::write(items[i], declare, rename)));
    out.append("\n  ]");
  };
  const Json all = Keys::write(spec, spec_keys, rename);
  for (const auto& item : all.items())
    out.append(fmt::format("  \"{}\": {},\n", item.key(), text_of(item.value())));
  write_list("losses", spec.losses, loss_keys);
  out.append(",\n");
  write_list("bumps", spec.bumps, bump_keys);
  out.append("\n}\n");
  return out;
}

std::string schema_text() {
  Json schema = Json::parse(R"({
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "bumpfit config", "allowComments": true, "allowTrailingCommas": true,
    "description": "A job for bumpfit. Lengths are in the mesh's units, angles in degrees, and paths relative to this file."})");
  schema.update(Keys::schema(Spec{}, spec_keys));
  return schema.dump(2);
}

}  // namespace bumpfit
