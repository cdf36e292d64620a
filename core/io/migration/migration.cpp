#include "core/io/migration/migration.hpp"

#include <algorithm>

namespace bumpfit {
namespace {

nlohmann::json::json_pointer pointer_to(std::string key) {
  std::ranges::replace(key, '.', '/');
  return nlohmann::json::json_pointer("/" + key);
}

}  // namespace

std::optional<std::filesystem::path> OldConfig::file(const std::string& key) const {
  const auto pointer = pointer_to(key);
  if (!document.root.contains(pointer) || document.is_overridden(key)) return std::nullopt;
  const std::filesystem::path file = Node(document, document.root[pointer], key).input();
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) ? std::optional(file) : std::nullopt;
}

void OldConfig::spell_out(const std::string& key, const nlohmann::json& value) const {
  if (const auto pointer = pointer_to(key); !document.root.contains(pointer))
    document.root[pointer] = value;
}

void migrate(Document& document) {
  const OldConfig config{document};
  migrate_meshes(config);
  migrate_heights(config);
  migrate_pictures(config);
}

bool is_old_result(const nlohmann::json& root) {
  constexpr std::array kKeys = {"version", "units", "field.fixed", "field.bounds",
                                "optimizer.seed"};
  return std::ranges::all_of(kKeys, [&](auto key) { return root.contains(pointer_to(key)); }) &&
         root["version"] == 1;
}

bool was_written_with(const std::filesystem::path& report, double run_seconds,
                      const std::filesystem::path& file) {
  // File systems round a time by up to this many seconds.
  constexpr double kSlack = 2;
  const std::chrono::duration<double> age = last_write_time(report) - last_write_time(file);
  return age.count() > -kSlack && age.count() < run_seconds + kSlack;
}

}  // namespace bumpfit
