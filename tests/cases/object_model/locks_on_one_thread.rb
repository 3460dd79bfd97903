lock = Mutex.new
p lock.synchronize { [lock.locked?, lock.owned?, lock.try_lock] }, lock.locked?
p((lock.synchronize { lock.lock } rescue $!))

Thread.current[:request] = 1
Thread.current.thread_variable_set(:user, 2)
p Fiber.new { [Thread.current[:request], Thread.current.thread_variable_get(:user)] }.resume, Thread.current[:request]

jobs = Queue.new
jobs << 1 << 2
p jobs.pop, jobs.size, jobs.close.pop, jobs.pop

narrow = SizedQueue.new(1) << :only
p narrow.max, narrow.push(:more, timeout: 0), (narrow.push(:more, true) rescue $!), narrow.pop

nested = {list: [+"a", Struct.new(:part).new(+"b")]}
p Ractor.shareable?(nested), Ractor.shareable?(Ractor.make_shareable(nested)), nested[:list][1].part.frozen?
