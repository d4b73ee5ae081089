/* OpenMP's library, for a program that has one thread on each rank. */
#ifndef CCOPT_OMP_H
#define CCOPT_OMP_H
#include <sys/time.h>

typedef int omp_lock_t, omp_nest_lock_t;

#define CCOPT_OMP static __inline__ __attribute__((unused))
CCOPT_OMP int omp_get_num_threads(void) { return 1; }
CCOPT_OMP int omp_get_max_threads(void) { return 1; }
CCOPT_OMP int omp_get_num_procs(void) { return 1; }
CCOPT_OMP int omp_get_thread_limit(void) { return 1; }
CCOPT_OMP int omp_get_thread_num(void) { return 0; }
CCOPT_OMP int omp_get_level(void) { return 0; }
CCOPT_OMP int omp_get_num_devices(void) { return 0; }
CCOPT_OMP int omp_in_parallel(void) { return 0; }
CCOPT_OMP int omp_get_dynamic(void) { return 0; }
CCOPT_OMP int omp_get_nested(void) { return 0; }
CCOPT_OMP void omp_set_num_threads(int threads) { (void)threads; }
CCOPT_OMP void omp_set_dynamic(int is_on) { (void)is_on; }
CCOPT_OMP void omp_set_nested(int is_on) { (void)is_on; }
CCOPT_OMP void omp_set_max_active_levels(int levels) { (void)levels; }
CCOPT_OMP void omp_init_lock(omp_lock_t *lock) { *lock = 0; }
CCOPT_OMP void omp_set_lock(omp_lock_t *lock) { ++*lock; }
CCOPT_OMP void omp_unset_lock(omp_lock_t *lock) { --*lock; }
CCOPT_OMP int omp_test_lock(omp_lock_t *lock) { return *lock ? 0 : ++*lock; }
CCOPT_OMP int omp_test_nest_lock(omp_nest_lock_t *lock) { return ++*lock; }
#define omp_destroy_lock omp_init_lock
#define omp_init_nest_lock omp_init_lock
#define omp_destroy_nest_lock omp_init_lock
#define omp_set_nest_lock omp_set_lock
#define omp_unset_nest_lock omp_unset_lock
CCOPT_OMP double omp_get_wtick(void) { return 1e-6; }

CCOPT_OMP double omp_get_wtime(void) {
    struct timeval now;
    gettimeofday(&now, 0);
    return now.tv_sec + 1e-6 * now.tv_usec;
}
#endif
