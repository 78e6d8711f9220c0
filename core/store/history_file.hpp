// A node's history, in one file that is replaced whole, so a crash leaves the old one or the new.
#pragma once

#include <functional>
#include <string>

#include "core/base/system/files.hpp"
#include "core/model/history.hpp"

namespace fabric_check {

inline constexpr int history_version = 2;

class HistoryFile {
 public:
  // While the first directory cannot be written, the history lives on in the `spare` one.
  HistoryFile(std::string directory, const std::string& node, std::string spare = "");

  // A missing file is an empty history.
  [[nodiscard]] Result<History> read() const;
  // Under a lock, since jobs share nodes. A damaged file is set aside. A later version's, or one that cannot be
  // read, is left alone.
  Result<> update(const std::function<History(History)>& change) const;
  [[nodiscard]] std::string path() const { return directory_ + name_; }

 private:
  [[nodiscard]] std::string latest_path() const;

  std::string directory_;
  std::string spare_;
  std::string name_;
};

}  // namespace fabric_check
