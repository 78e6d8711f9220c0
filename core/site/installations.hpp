// How fabric-check is installed on each node, and where the nodes differ.
#pragma once

#include <optional>

#include "core/base/grouped.hpp"
#include "core/base/host_list.hpp"
#include "core/base/system/files.hpp"
#include "core/site/remarks.hpp"

namespace fabric_check {

// The first four fields are short texts that are equal on nodes which agree. An empty one does not apply to the node.
struct Installation {
  static constexpr int format = 1;

  std::string version;
  std::string settings;
  std::string scripts;
  std::string plugin;
  std::string architecture;
  std::int64_t last_check = 0;  // Zero: the node remembers none.
  std::vector<Remark> remarks;
  FABRIC_CHECK_FIELDS(Installation, version, settings, scripts, plugin, architecture, last_check, remarks);
};

// Something that should be the same on all nodes.
struct InstalledPart {
  const char* name;
  std::string Installation::*value;
  bool depends_on_architecture;
  const char* fix;
};

inline constexpr std::array installed_parts{
    InstalledPart{"version", &Installation::version, false, "install the same package on every node"},
    InstalledPart{"settings", &Installation::settings, false, "install the same settings file on every node"},
    InstalledPart{"scripts", &Installation::scripts, false,
                  "install the same package, slurm.conf and wrappers on every node"},
    InstalledPart{"plugin", &Installation::plugin, true, "install the same package and plugstack.conf on every node"}};

struct ExaminedNode {
  std::string name;
  Result<Installation> installation;  // Or why the node gave none.
  bool is_broken = false;             // The node was reached, and could not run the helper.
  std::vector<std::string> differs;   // The parts in which it differs from most nodes.
};

struct Examination {
  std::vector<ExaminedNode> nodes;
  Grouped<Remark> remarks;  // A rank is a place in `nodes`.

  [[nodiscard]] Hosts hosts() const;
  [[nodiscard]] std::ptrdiff_t problems() const;
  [[nodiscard]] std::ptrdiff_t unreached() const;
};

// Each difference from most nodes is a problem. Of the nodes' own remarks, those that say "ok" are left out.
Examination compare_installations(std::vector<ExaminedNode> nodes);

// Eight hexadecimal digits, which only tell whether two texts are equal.
std::string fingerprint(std::string_view text);

}  // namespace fabric_check
