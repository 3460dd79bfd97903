# An extconf.rb may run commands, though other programs on this VM may not.

Process::Status = Data.define(:exitstatus) do
  def success? = exitstatus == 0
  def to_i = exitstatus << 8
end

alias $? $last_command_status

module RubyVM::Toolchain
  # Gives what the command wrote. One string is a line for the shell, and a Hash before it is more environment.
  def self.output_of(*command)
    settings = Hash === command.first ? command.shift.map { it.join("=") } : []
    $stdout.flush
    status, output = run("env", *settings, *(%w[sh -c] if command.size == 1), *command)
    $last_command_status = Process::Status.new(status)
    output
  end

  def self.ask(*command) = output_of(*command).then { it.strip if $?.success? }
end

class Object
  private

  def `(command) = RubyVM::Toolchain.output_of(command)

  def system(*command, exception: false, chdir: ".", out: nil, **)
    output = Dir.chdir(chdir) { RubyVM::Toolchain.output_of(*command) }
    print output unless out
    raise "Command failed with exit #{$?.exitstatus}: #{command.grep(String).first}" if exception && !$?.success?
    $?.exitstatus == 127 ? nil : $?.success?
  end
end
