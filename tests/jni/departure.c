#include <jni.h>
#include <stdio.h>

static int calls;

JNIEXPORT jint Java_Departure_00024Plugin_count(JNIEnv *env, jclass class) { return ++calls; }

JNIEXPORT void JNI_OnUnload(JavaVM *vm, void *reserved) {
    printf("unloaded after %d calls\n", calls);
    fflush(stdout);
}
