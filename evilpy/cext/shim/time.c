/* Time as C's structs, which Python cannot return. */

void rb_timespec_now(struct timespec *now) { clock_gettime(CLOCK_REALTIME, now); }

struct timespec rb_time_timespec(VALUE time)
{
    struct timespec moment;
    evilpy_split_time(time, &moment.tv_sec, &moment.tv_nsec);
    return moment;
}

struct timeval rb_time_timeval(VALUE time)
{
    struct timespec moment = rb_time_timespec(time);
    return (struct timeval){moment.tv_sec, moment.tv_nsec / 1000};
}

/* The offset is in seconds, but INT_MAX stands for the local zone and one less for UTC. */
VALUE rb_time_timespec_new(const struct timespec *moment, int offset)
{
    VALUE time = rb_time_nano_new(moment->tv_sec, moment->tv_nsec);
    if (offset == INT_MAX) return time;
    if (offset == INT_MAX - 1) return rb_funcall(time, rb_intern("utc"), 0);
    if (abs(offset) >= 24 * 60 * 60) rb_raise(rb_eArgError, "utc_offset out of range");
    return rb_time_num_new(time, INT2FIX(offset));
}
