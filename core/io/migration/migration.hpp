// Version 1 read some inputs otherwise. These functions write that meaning out as keys of today.
#pragma once

#include <filesystem>
#include <optional>

#include "core/base/node.hpp"

namespace bumpfit {

/// A config of version 1, whose JSON the migration edits. Nothing has checked that JSON yet.
struct OldConfig {
  Document& document;

  /// Returns the file that a dotted key such as "losses.0.target" names. There is none if the key
  /// is absent, names no file or comes from the command line, and then today's reading holds.
  [[nodiscard]] std::optional<std::filesystem::path> file(const std::string& key) const;
  /// Gives a dotted key this value, unless it has one.
  void spell_out(const std::string& key, const nlohmann::json& value) const;
};

void migrate_heights(const OldConfig& config);
void migrate_meshes(const OldConfig& config);
void migrate_pictures(const OldConfig& config);

/// Does all three.
void migrate(Document& document);

/// A result of version 1 has no mark, but it spells out keys that people leave out.
bool is_old_result(const nlohmann::json& root);

/// A report of version 1 lists no files, so they are known by their times.
bool was_written_with(const std::filesystem::path& report, double run_seconds,
                      const std::filesystem::path& file);

}  // namespace bumpfit
