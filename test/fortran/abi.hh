// Whether a declaration that gfortran wrote passes the same bits as the one in a C header.
#include <complex>
#include <cstddef>
#include <cstdio>
#include <type_traits>

// The size and the family of a type. Fortran sees an enum as an integer, and a handle as void.
template <class T> constexpr std::size_t shape() {
  if constexpr (std::is_void_v<T>)
    return 0;
  else
    return 8 * sizeof(T) + 1 * std::is_pointer_v<T> + 2 * std::is_floating_point_v<T> +
           4 * std::is_class_v<T>;
}

template <class Fortran, class C> constexpr bool is_alike() {
  if constexpr (std::is_array_v<Fortran> || std::is_array_v<C>) {
    return std::extent_v<Fortran> == std::extent_v<C> &&
           is_alike<std::remove_extent_t<Fortran>, std::remove_extent_t<C>>();
  } else if constexpr (std::is_pointer_v<Fortran> && std::is_pointer_v<C>) {
    using Target = std::remove_pointer_t<Fortran>;
    if constexpr (std::is_void_v<Target> || std::is_function_v<Target>)
      return true;
    else
      return is_alike<Target, std::remove_pointer_t<C>>();
  } else {
    return shape<Fortran>() == shape<C>();
  }
}

template <class R, class... Fortran, class S, class... C>
constexpr bool calls_alike(R (*)(Fortran...), S (*)(C...)) {
  if constexpr (sizeof...(Fortran) == sizeof...(C))
    return (is_alike<R, S>() && ... && is_alike<Fortran, C>());
  return false;
}

#define FUNCTION(name) \
  static_assert(calls_alike(fortran_##name, name), "the arguments of " #name " differ");
#define STRUCT(name) \
  static_assert(sizeof(raw_##name) == sizeof(spry_##name), "the size of spry_" #name " differs");
#define FIELD(name, field)                                                                 \
  static_assert(offsetof(raw_##name, field) == offsetof(spry_##name, field) &&             \
                    is_alike<decltype(raw_##name::field), decltype(spry_##name::field)>(), \
                "the field " #field " of spry_" #name " differs");
