//! unibuf-jni
