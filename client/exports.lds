/* What include/latte declares, and nothing else. */
LATTE_0 {
  global:
    extern "C++" {
      latte::Client::*;
      latte::Inspect*;
      latte::IstreamSource::*;
      latte::KindOf*;
      latte::OstreamSink::*;
      latte::Sender::*;
      *for?latte::IstreamSource;
      *for?latte::OstreamSink;
    };
  local: *;
};
