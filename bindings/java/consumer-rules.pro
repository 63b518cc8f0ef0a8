# The native library finds these by name.
-keepclasseswithmembernames class dev.opscope.* { native <methods>; }
-keep class dev.opscope.Sender { void send(...); }
