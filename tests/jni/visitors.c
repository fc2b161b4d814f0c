/* The native methods of Visitors.java. */
#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static JavaVM *vm;
static atomic_long calls;

static void on_new_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, NULL);
}

static void *lock_twice(void *lock) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    (*env)->MonitorEnter(env, lock);
    (*env)->MonitorEnter(env, lock);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void Java_Visitors_lockTwiceAndDetach(JNIEnv *env, jclass class, jobject lock) {
    (*env)->GetJavaVM(env, &vm);
    on_new_thread(lock_twice, (*env)->NewGlobalRef(env, lock));
}

static void *call_thrice(void *function) {
    for (int i = 0; i < 3; i++) ((void (*)(void))function)();
    return NULL;
}

JNIEXPORT void Java_Visitors_callThrice(JNIEnv *env, jclass class, jlong function) {
    on_new_thread(call_thrice, (void *)function);
}

static void tear_down(void) {
    long before = calls;
    usleep(50000);
    printf("calls during exit: %s\n", calls - before <= 1 ? "at most the one under way" : "many");
}

JNIEXPORT void Java_Visitors_watchExit(JNIEnv *env, jclass class) { atexit(tear_down); }

JNIEXPORT void Java_Visitors_work(JNIEnv *env, jclass class) { calls++; }
