#!/usr/bin/env bash
# Set up genesift's R side on Debian or Ubuntu: R, Bioconductor, pamr, clValid and the R package genesift.
#
#   sudo bash setup-debian.sh [--no-cran]
#
# Debian has neither pamr nor clValid. They come from CRAN or, if that fails or with --no-cran, from conda-forge
# through micromamba. They go to R's site library, so no R_LIBS is needed. Running this again is harmless.
set -euo pipefail

fail() { echo "setup-debian.sh: $*" >&2; exit 1; }

case "$*" in
  "") cran=yes ;;
  --no-cran) cran=no ;;
  *) fail "unknown argument '$*'. Usage: sudo bash setup-debian.sh [--no-cran]" ;;
esac
command -v apt-get >/dev/null || fail "this system has no apt-get. \`genesift doctor\` gives the commands for it."
[[ $EUID -eq 0 ]] || fail "installing system packages needs root. Run: sudo bash $0 $*"

library=/usr/local/lib/R/site-library
package=$(dirname "$(dirname "$(realpath "$0")")")
# r-base-dev and libtirpc-dev are for building rpy2, and knitr and markdown for the vignette.
debian=(
  r-base-dev libtirpc-dev r-cran-{class,cluster,jsonlite,knitr,markdown,matrix,survival}
  r-bioc-{all,annotate,biobase,edger,genefilter,geoquery,go.db,limma,org.hs.eg.db}
  r-bioc-{singlecellexperiment,summarizedexperiment}
)
# Debian's R with its own libraries, whichever R the caller's environment points to.
unset R_HOME R_LIBS

absent() { for name in pamr clValid; do [[ -f $library/$name/DESCRIPTION ]] || echo "$name"; done; }

installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${debian[@]}" 2>/dev/null | grep -cx installed || true)
if ((installed < ${#debian[@]})); then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${debian[@]}"
fi

mkdir -p "$library"
if [[ $cran == yes && -n $(absent) ]]; then
  /usr/bin/Rscript -e 'a <- commandArgs(TRUE); install.packages(a[-1], lib = a[1])' "$library" $(absent) || true
fi
if [[ -n $(absent) ]]; then
  command -v micromamba >/dev/null ||
    fail "pamr and clValid did not come from CRAN, and micromamba is not on PATH. Install it, and run this again."
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # Both are plain R code, so conda-forge's builds work in Debian's R.
  micromamba create -y -q --no-deps -p "$scratch/env" -c conda-forge r-pamr r-clvalid
  for name in $(absent); do cp -rL "$scratch/env/lib/R/library/$name" "$library/"; done
fi

# An installed copy of this script has no package source beside it.
if [[ -f $package/DESCRIPTION ]]; then /usr/bin/R CMD INSTALL --library="$library" "$package"; fi
/usr/bin/Rscript -e 'for (name in c("Biobase", "limma", "pamr", "clValid")) invisible(loadNamespace(name))'
echo "R is set up. \`genesift doctor\` says which rpy2 goes with it."
