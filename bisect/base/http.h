#pragma once

#include <map>

#include "bisect/base/text.h"

namespace bisect {

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  // names in lower case
  std::string body;
};

// Redirects are not followed. Throws MachineError if no answer comes.
HttpResponse http_request(const std::string& method, const std::string& url, const Words& headers,
                          const std::string& body);

// It follows redirects, and takes as long as it needs unless the server falls silent. Throws MachineError
// also for an answer of more than that many bytes.
HttpResponse http_download(const std::string& url, size_t most_bytes);

}  // namespace bisect
