// What is said of routines that have no record. The first entry that names one decides.

def : Inquiries<"ilaenv ilaenv2stage ilaver ?lamch lsame xerbla">;

// Linear systems.
def : Nearest<getrf, "getf2 getrf2 getc2 getrfnp* geequ* laqge">;
def : Nearest<getrs, "gerfs* gesc2">;
def : Nearest<gesv, "sgesv cgesv">;
def : Nearest<gesvx, "gesvxx">;
def : Nearest<potrf, "potf2 potrf2 pptrf pftrf poequ* ppequ">;
def : Nearest<pstrf, "pstf2">;
def : Nearest<potrs, "pptrs pftrs porfs* pprfs">;
def : Nearest<potri, "pptri pftri">;
def : Nearest<posvx, "posvxx">;
def : Nearest<posv, "ppsv* sposv cposv">;
def : Nearest<pocon, "ppcon pbcon ptcon">;
def : Nearest<pbtrf, "pbtf2 pbstf pbequ">;
def : Nearest<pbsv, "pb*">;
def : Nearest<ptsv, "pttr* ptsvx ptrfs ptts2">;
def : Nearest<gbcon, "gtcon">;
def : Nearest<gtsv, "gt* lagt*">;
def : Nearest<gbtrf, "gbtf2 gbequ*">;
def : Nearest<gbsvx, "gbsvxx gbrfs*">;
def : Nearest<gecon, "[sh][yep]con*">;
def : Nearest<sytrf, "[sh][yep]trf* [sh][ye]tf2* syconv*">;
def : Nearest<sytrs, "[sh][yep]trs*">;
def : Nearest<sytri, "[sh][yep]tri*">;
def : Nearest<sysv, "[sh][yep]sv* [sh][yep]rfs* [sh][ye]equb">;
def : Nearest<trtri, "trti2 t[pf]tri">;
def : Nearest<trtrs, "t[bp]trs t[rbp]rfs lat[rbp]s* tfsm">;
def : Nearest<trcon, "t[bp]con">;
def : Nearest<lauum, "lauu2">;

// Orthogonal factorisations.
def : Nearest<gelsy, "gelsx">;
def : Nearest<gels, "gelst getsls">;
def : Nearest<gglse, "ggglm">;
def : Nearest<unmqr, "orm* unm* [ou]pmtr gem[ql]* tpm[ql]* larf larf[bxy] larz*">;
def : Nearest<ungqr, "org* ung* [ou]pgtr orhr* unhr* larft">;
def : Nearest<geqp3, "geqpf laqp*">;
def : Nearest<gelqf, "gelq*">;
def : Nearest<geqrf, "geq* gerq* getsqr* tp[ql]* tzrzf gg[qr][rq]f larfg* la[st]sqr">;

// Spectra.
def : Nearest<hegv, "[sh][yepb]gv* [sh][yepb]gst [sh][ye]gs2">;
def : Nearest<heevr, "[sh][yepb]ev[xr]*">;
def : Nearest<stegr, "stevx stemr stebz stein">;
def : Nearest<stev, "ste* pteqr">;
def : Nearest<hetrd, "[sh][yepb]trd* [sh][ye]td2">;
def : Nearest<heevd, "[sh][yepb]ev* la?ev2 laev2 lae2">;
def : Nearest<gesdd, "gesv[dj]* gejsv g[eb]brd gebd2 bd* ggsv* tgsja [ou][rn][bc][ds]* las2 lasv2">;
def : Nearest<trsyl, "trsyl3 lasy2">;
def : Nearest<tgsyl, "tgsy2">;
def : Nearest<gehrd, "gehd2">;
def : Nearest<gees, "hseqr lahqr lanv2 laexc">;
def : Nearest<geevx, "hsein trevc* trsna">;
def : Nearest<ggev, "ggevx ggba[lk] tgevc tgsna">;
def : Nearest<gges, "gg* hgeqz tg*">;

// Auxiliary routines.
def : Nearest<lange, "lan* lassq">;
def : Nearest<lacpy, "lacp2 lacgv lag2? lat2? t[rpf]tt[rpf]">;
def : Nearest<lascl, "rscl [sd]rscl lascl2 larscl2">;
def : Nearest<laswp, "lapm[rt] [sh][ye]swapr">;
def : Nearest<rotg, "lartg*">;
def : Nearest<crotg, "lartg*">;
def : Nearest<rot, "rot lasr lartv lacrt">;
def : Nearest<nrm2, "lapy[23]">;
def : Nearest<hemv, "symv spmv">;
def : Nearest<her, "syr spr">;
