# Scrape each key manager as a job of its own, named latte-root or latte-DEPARTMENT.
groups:
  - name: latte-recording
    rules:
      - record: job_outcome:latte_key_requests:rate5m
        expr: sum by (job, outcome) (rate(latte_requests_total{rpc=~"Extract|BatchExtract"}[5m]))

      - record: job_outcome:latte_key_requests:ratio_rate5m
        expr: |
          job_outcome:latte_key_requests:rate5m
            / on (job) group_left ()
          (sum by (job) (job_outcome:latte_key_requests:rate5m) > 0)

      - record: job:latte_extract_duration_seconds:p99_5m
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(latte_extract_duration_seconds_bucket[5m]))) > 0

      # A new department may get its basis before its series is first scraped, and increase()
      # would miss that. So a series that is younger than the window counts from zero.
      - record: job_department:latte_delegate_duration_seconds:p99_1h
        expr: |
          histogram_quantile(0.99, sum by (job, department, le) (
            (max_over_time(latte_delegate_duration_seconds_bucket[1h])
              unless last_over_time(latte_delegate_duration_seconds_bucket[1h] offset 1h))
            or increase(latte_delegate_duration_seconds_bucket[1h]))) > 0
