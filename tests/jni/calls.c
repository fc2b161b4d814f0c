/* The native methods of Calls.java. */
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static JavaVM *vm;
static jclass calls;

static jint seven(JNIEnv *env, jclass class) { return 7; }

JNIEXPORT jint JNI_OnLoad(JavaVM *loader, void *reserved) {
    JNIEnv *env;
    vm = loader;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    calls = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Calls"));
    JNINativeMethod method = {"registered", "()I", seven};
    (*env)->RegisterNatives(env, calls, &method, 1);
    return JNI_VERSION_1_8;
}

JNIEXPORT jdouble Java_Calls_sum(JNIEnv *env, jclass class, jbyte a, jfloat b, jshort c, jdouble d, jint e, jlong f,
                                 jchar g, jboolean h, jfloat i, jint j) {
    return (double)a + b + c + d + e + f + g + h + i + j;
}

JNIEXPORT jint Java_Calls_twice__I(JNIEnv *env, jclass class, jint number) { return 2 * number; }

JNIEXPORT jstring Java_Calls_twice__Ljava_lang_String_2(JNIEnv *env, jclass class, jstring text) {
    char doubled[64];
    const char *bytes = (*env)->GetStringUTFChars(env, text, NULL);
    snprintf(doubled, sizeof doubled, "%s%s", bytes, bytes);
    (*env)->ReleaseStringUTFChars(env, text, bytes);
    return (*env)->NewStringUTF(env, doubled);
}

JNIEXPORT jobject Java_Calls_make(JNIEnv *env, jclass class) {
    (*env)->PushLocalFrame(env, 4);
    jobject made = (*env)->NewObject(env, class, (*env)->GetMethodID(env, class, "<init>", "(BF)V"), -2, 2.5f);
    jclass system = (*env)->FindClass(env, "java/lang/System");
    (*env)->CallStaticVoidMethodA(env, system, (*env)->GetStaticMethodID(env, system, "gc", "()V"), NULL);
    return (*env)->PopLocalFrame(env, made);
}

JNIEXPORT jstring Java_Calls_callBack(JNIEnv *env, jobject self, jobjectArray points) {
    jfieldID scale = (*env)->GetFieldID(env, calls, "scale", "F");
    (*env)->SetFloatField(env, self, scale, 2 * (*env)->GetFloatField(env, self, scale));
    jfieldID total = (*env)->GetStaticFieldID(env, calls, "total", "J");
    (*env)->SetStaticLongField(env, calls, total, 2 + (*env)->GetStaticLongField(env, calls, total));
    jfieldID origin = (*env)->GetFieldID(env, calls, "origin", "LCalls$Point;");
    jobject former = (*env)->GetObjectField(env, self, origin);
    (*env)->SetObjectField(env, self, origin, (*env)->GetObjectArrayElement(env, points, 0));
    jmethodID describe = (*env)->GetMethodID(env, calls, "describe", "(CFJLCalls$Point;)Ljava/lang/String;");
    return (*env)->CallObjectMethod(env, self, describe, 'z', 0.5f, (jlong)-9, former);
}

JNIEXPORT void Java_Calls_reverse(JNIEnv *env, jclass class, jintArray numbers) {
    jint copy[3];
    (*env)->GetIntArrayRegion(env, numbers, 0, 3, copy);
    jint *elements = (*env)->GetIntArrayElements(env, numbers, NULL);
    for (int i = 0; i < (*env)->GetArrayLength(env, numbers); i++) elements[i] = copy[2 - i];
    (*env)->ReleaseIntArrayElements(env, numbers, elements, 0);
}

JNIEXPORT void Java_Calls_fail(JNIEnv *env, jclass class, jobject action) {
    jclass runnable = (*env)->FindClass(env, "java/lang/Runnable");
    (*env)->CallVoidMethod(env, action, (*env)->GetMethodID(env, runnable, "run", "()V"));
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    if ((*env)->IsInstanceOf(env, thrown, (*env)->FindClass(env, "java/lang/ArithmeticException")))
        (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "caught an ArithmeticException");
}

JNIEXPORT jobject Java_Calls_buffer(JNIEnv *env, jclass class) {
    static char bytes[] = "xyz";
    jobject buffer = (*env)->NewDirectByteBuffer(env, bytes, 3);
    return (*env)->GetDirectBufferAddress(env, buffer) == bytes ? buffer : NULL;
}

static void *greet(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "native", NULL};
    (*vm)->AttachCurrentThread(vm, (void **)&env, &arguments);
    (*env)->CallStaticVoidMethod(env, calls, (*env)->GetStaticMethodID(env, calls, "greet", "()V"));
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

JNIEXPORT void Java_Calls_greetFromNewThread(JNIEnv *env, jclass class) {
    pthread_t thread;
    pthread_create(&thread, NULL, greet, NULL);
    pthread_join(thread, NULL);
}
