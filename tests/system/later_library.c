// A library of a later JDK, with imports that no VM has yet.

int JVM_FirstNovelty(void);
int JVM_SecondNovelty(void);

int Java_Main_call(void *env, void *class, int which) {
    return which == 1 ? JVM_FirstNovelty() : which == 2 ? JVM_SecondNovelty() : 7;
}
