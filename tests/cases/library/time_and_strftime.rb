def attempt
  p yield
rescue => error
  p error
end

t = Time.utc(2024, 2, 29, 13, 5, 9, 123456)
p t, t.to_s, t.to_a, t.to_i, t.to_f, t.to_r, t.usec, t.nsec, t.subsec, t.thursday?, t.ctime, t.iso8601(3)
"YCymBbhdejHkIlPpMSLNzZAauwGgVUWsnt%cDFvxXrRTQ".each_char do |letter|
  p(["", "-", "_", "^", "#", "012", "12"].map { |flags| t.strftime("%#{flags}#{letter}") }) unless letter == "z"
end
p t.getlocal("-03:30").strftime("%z %:z %::z %:::z %10z %_10z %Z|"), t.strftime("é %3N %24N")
p t + 86_400, t - 0.5, t + 0.1, (t + 90) - t, t.round, t.round(2), t.ceil, t.floor(4)
p t <=> t + 1, t == t.getlocal(3600), t.eql?(t + 0), t.hash == (t + 0).hash, t <=> 5, [t + 1, t].min
p Time.at(1_700_000_000, 500, :millisecond, in: "+09:00"), Time.at(1.5).utc, Time.at(Rational(1, 3)).utc, Time.at(-1).utc
p Time.new(2020, 1, 2, 3, 4, 5, "+05:30").utc, Time.new("2020-12-24 15:56:57.5 +01:00"), Time.new(2020, in: "UTC")
p Time.utc(1, "feb"), Time.utc(-44, 3, 15), Time.gm(12_345, 6, 7).wday, Time.utc(2023, 2, 31), Time.utc(*t.to_a)
case t
in {year: 2024, month:, sec:} then p [month, sec]
end

ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
p Time.local(2024, 1, 1), Time.local(2024, 7, 1).then { [it, it.zone, it.dst?, it.utc_offset] }
p Time.local(2024, 3, 10, 2, 30), Time.local(2024, 11, 3, 1, 30), t.getlocal, t.dup.localtime.zone

start = Time.now
p Time.now >= start, (Time.now - start).class, start.year > 2023
attempt { Time.utc(2024, 13) }
attempt { Time.utc(2024, 1, 32) }
attempt { t + t }
attempt { t + "1" }
attempt { Time.at(nil) }
attempt { t.getlocal("soon") }
attempt { t.strftime("100%") }
