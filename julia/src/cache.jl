# What clang has made, kept on disk for later processes.
#
# An entry's name is a hash of all that clang's output depends on, so none is ever stale. It starts with a hash of that name
# and of its contents, so one that is damaged is not used.

"Beyond this many bytes, the entries that were used longest ago are deleted."
const CACHE_BYTES = 2^29

"Where the package keeps its files in Julia's depot."
depot_folder(name::String) = joinpath(first(DEPOT_PATH), "ligase", name)

"The setting `LIGASE_CACHE`, which is empty if nothing is to be kept."
cache_folder() = get(() -> depot_folder("cache"), ENV, "LIGASE_CACHE")

function digest(parts::Union{String,Vector{UInt8}}...)
    state = SHA.SHA256_CTX()
    for part in parts
        SHA.update!(state, Vector{UInt8}("$(sizeof(part)):"))
        SHA.update!(state, Vector{UInt8}(part))
    end
    return SHA.digest!(state)
end

"Tells one build of a program from another."
function stamp_of(path::String)
    status = stat(path)
    return join((realpath(path), status.size, status.mtime), ' ')
end

"What `f` returns, or `nothing` if the file system fails it. A derivative needs no cache."
function unless_unavailable(f::Function)
    try
        return f()
    catch e
        e isa Union{SystemError,Base.IOError} || rethrow()
        return nothing
    end
end

function read_entry(path::String)
    entry = @something unless_unavailable(() -> read(path)) return nothing
    hash_length = length(digest())
    contents = entry[hash_length+1:end]
    first(entry, hash_length) == digest(basename(path), contents) || return nothing
    unless_unavailable(() -> touch(path))
    return contents
end

"Other processes see all of the entry or none of it."
function write_entry(path::String, contents::Vector{UInt8})
    draft = tempname(mkpath(dirname(path)))
    write(draft, digest(basename(path), contents), contents)
    Base.rename(draft, path)
    return nothing
end

"Files that are no entries are left alone."
function trim_cache(folder::String, most_bytes::Int=CACHE_BYTES)
    entries = [path => stat(path) for path in readdir(folder; join=true) if occursin(r"/[0-9a-f]{64}$", path)]
    bytes = 0
    for (path, status) in sort!(entries; by=entry -> last(entry).mtime, rev=true)
        (bytes += status.size) > most_bytes && rm(path; force=true)
    end
    return nothing
end

"The bytes that `make()` returns, which depend on the `key` alone."
function from_cache(make::Function, key::String...)
    folder = cache_folder()
    isempty(folder) && return make()::Vector{UInt8}
    path = joinpath(folder, bytes2hex(digest(key...)))
    return @something read_entry(path) begin
        contents = make()::Vector{UInt8}
        unless_unavailable(() -> (write_entry(path, contents); trim_cache(folder)))
        contents
    end
end
