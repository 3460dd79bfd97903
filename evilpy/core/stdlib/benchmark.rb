# Benchmark: how long blocks take, in CPU time and on the clock.

module Benchmark
  CAPTION = "      user     system      total        real\n"
  FORMAT = "%10.6u %10.6y %10.6t %10.6r\n"

  module_function

  def realtime
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end

  def ms = Benchmark.realtime { yield } * 1000

  def measure(label = "")
    before = Process.times
    real = Benchmark.realtime { yield }
    after = Process.times
    Tms.new(after.utime - before.utime, after.stime - before.stime, 0.0, 0.0, real, label)
  end

  # The table waits for the last job, since its width depends on all the labels.
  def benchmark(caption = "", width = nil, format = nil, *labels)
    report = Report.new((width || 0) + 1)
    extras = yield report
    $stdout.print " " * report.width, caption unless caption.empty?
    extras = Array === extras ? extras.grep(Tms).map { |times| [labels.shift || times.label, times] } : []
    (report.list.map { [it.label, it] } + extras).each do |label, times|
      $stdout.print label.ljust(report.width), times.format(format)
    end
    report.list
  end

  def bm(width = 0, *labels, &block) = Benchmark.benchmark(CAPTION, width, FORMAT, *labels, &block)

  def bmbm(width = 0)
    yield jobs = Job.new(width)
    width = jobs.width + 1
    $stdout.puts "Rehearsal ".ljust(width + CAPTION.size, "-")
    total = jobs.run(width).sum(Tms.new).format("total: %tsec")
    $stdout.print " #{total}\n\n".rjust(width + CAPTION.size + 2, "-"), " " * width, CAPTION
    jobs.run(width) { GC.start }
  end
end

class Benchmark::Job
  def initialize(width)
    @width = width
    @list = []
  end

  attr_reader :width, :list

  def item(label = "", &block)
    raise(ArgumentError, "no block") unless block
    @width = [@width, label.to_s.size].max
    add(label.to_s, block)
  end
  alias report item

  def run(width)
    @list.map do |label, block|
      yield if block_given?
      $stdout.print label.ljust(width)
      Benchmark.measure(label, &block).tap { $stdout.print it }
    end
  end

  private

  def add(label, block) = (@list << [label, block]) && self
end

class Benchmark::Report < Benchmark::Job
  private

  def add(label, block) = Benchmark.measure(label, &block).tap { @list << it }
end

class Benchmark::Tms
  def initialize(utime = 0.0, stime = 0.0, cutime = 0.0, cstime = 0.0, real = 0.0, label = nil)
    @times = [utime, stime, cutime, cstime, real]
    @label = label.to_s
  end

  attr_reader :label

  def utime = @times[0]
  def stime = @times[1]
  def cutime = @times[2]
  def cstime = @times[3]
  def real = @times[4]
  def total = utime + stime + cutime + cstime
  def to_a = [label, *@times]
  def to_h = {label:, utime:, stime:, cutime:, cstime:, real:}
  def to_s = format
  def +(other) = combine(:+, other)
  def -(other) = combine(:-, other)
  def *(other) = combine(:*, other)
  def /(other) = combine(:/, other)

  def format(pattern = nil, *arguments)
    values = {"u" => utime, "y" => stime, "U" => cutime, "Y" => cstime, "t" => total, "r" => real}
    text = (pattern || Benchmark::FORMAT).gsub(/%[-+.\d]*[uyUYtrn]/) do |directive|
      flags, letter = directive[...-1], directive[-1]
      letter == "n" ? "#{flags}s" % label : (letter == "r" ? "(#{flags}f)" : "#{flags}f") % values[letter]
    end
    arguments.empty? ? text : text % arguments
  end

  private

  def combine(operator, other)
    others = Benchmark::Tms === other ? other.to_a.drop(1) : [other] * 5
    Benchmark::Tms.new(*@times.zip(others).map { |own, theirs| own.__send__(operator, theirs) })
  end
end
