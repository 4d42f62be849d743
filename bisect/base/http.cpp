#include "bisect/base/http.h"

#include <curl/curl.h>

#include <memory>

#include "bisect/base/error.h"
#include "bisect/base/interrupt.h"

namespace bisect {
namespace {

constexpr long seconds_for_request = 120;
constexpr long seconds_of_silence = 30;
constexpr size_t largest_head = 1 << 20;
constexpr size_t largest_api_answer = 64 << 20;

struct Received {
  size_t most_bytes = 0;
  std::string bytes;
};

// Taking fewer bytes than are offered ends the transfer. No exception may pass through curl.
size_t append_to(char* data, size_t size, size_t count, void* place) try {
  Received& received = *static_cast<Received*>(place);
  if (received.bytes.size() + size * count > received.most_bytes) return 0;
  received.bytes.append(data, size * count);
  return size * count;
} catch (const std::bad_alloc&) {
  return 0;
}

int stop_when_interrupted(void* /*data*/, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                          curl_off_t /*sent*/) {
  return pending_interrupt();
}

using Curl = std::unique_ptr<CURL, void (*)(CURL*)>;

HttpResponse transfer(const Curl& curl, const std::string& url, size_t most_bytes) {
  HttpResponse response;
  Received head{largest_head};
  // A page that explains an error may be longer than the file that was asked for.
  Received body{std::max(most_bytes, largest_head)};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_WRITEFUNCTION, append_to);
  set(CURLOPT_WRITEDATA, &body);
  set(CURLOPT_HEADERFUNCTION, append_to);
  set(CURLOPT_HEADERDATA, &head);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, stop_when_interrupted);
  const CURLcode code = curl_easy_perform(curl.get());
  throw_if_interrupted();
  if (code == CURLE_WRITE_ERROR) throw MachineError("the answer from {} is too large", url);
  if (code != CURLE_OK) throw MachineError("no answer from {}: {}", url, curl_easy_strerror(code));
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  for (const auto line : lines_of(head.bytes)) {
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      response.headers[lower_case(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  response.body = std::move(body.bytes);
  return response;
}

}  // namespace

HttpResponse http_request(const std::string& method, const std::string& url, const Words& headers,
                          const std::string& body) {
  const Curl curl(curl_easy_init(), curl_easy_cleanup);
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> list(nullptr, curl_slist_free_all);
  for (const auto& header : headers) list.reset(curl_slist_append(list.release(), header.c_str()));
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  set(CURLOPT_HTTPHEADER, list.get());
  if (!body.empty()) set(CURLOPT_POSTFIELDS, body.c_str());
  set(CURLOPT_NOPROXY, url.starts_with("http:") ? "*" : nullptr);  // a proxy would see the token
  set(CURLOPT_TIMEOUT, seconds_for_request);
  return transfer(curl, url, largest_api_answer);
}

HttpResponse http_download(const std::string& url, size_t most_bytes) {
  const Curl curl(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, seconds_of_silence);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, seconds_of_silence);
  return transfer(curl, url, most_bytes);
}

}  // namespace bisect
